# A service like GitHub. `singletable lock` writes service/db.py from this file.
generate: {python: service/db.py}
table: {ttl: expires_at}
entities:
  User:
    attributes:
      user_id: uuid
      login: {pattern: "[A-Za-z0-9][A-Za-z0-9-]{0,38}", case: lower}
      email: {type: email, case: lower}
    key: {partition: "USER#{user_id}", sort: USER}
    unique: {login: [login], email: [email]}
    patterns:
      by_login: {by: [login], collection: account}

  Organization:
    attributes:
      organization_id: uuid
      login: {pattern: "[A-Za-z0-9][A-Za-z0-9-]{0,38}", case: lower}
    key: {partition: "ORG#{organization_id}", sort: ORG}
    unique: {login: [login]}  # The same name as User's, so the two share one namespace.
    patterns:
      by_login: {by: [login], collection: account}

  Membership:
    attributes: {organization_id: uuid, user_id: uuid}
    key: {partition: "ORG#{organization_id}", sort: "MEMBER#{user_id}"}

  Session:
    attributes:
      token_hash: id
      user_id: uuid
      expires_at: {type: timestamp, format: epoch}
    key: {partition: "SESSION#{token_hash}", sort: SESSION}
    patterns:
      of_user: {by: [user_id]}

  Repository:
    attributes:
      owner_id: uuid  # A user or an organization, so that either can change its login.
      name: {pattern: "[A-Za-z0-9._-]{1,100}", case: lower}
      repository_id: uuid
      stars: {type: integer, default: 0}
      last_issue: {type: integer, default: 0}
    key: {partition: "OWNER#{owner_id}", sort: "REPO#{name}"}
    patterns:
      of_owner: {by: [owner_id], order: [name]}

  Issue:
    attributes:
      repository_id: uuid
      number: {type: integer, width: 8}
      title: string
      author_id: uuid
      state: {enum: [open, closed], default: open}
      revision: integer
    key: {partition: "ISSUES#{repository_id}", sort: "ISSUE#{number}"}
    version: revision
    patterns:
      in_state: {by: [repository_id, state], order: [number]}

  Star:
    attributes: {user_id: uuid, repository_id: uuid, owner_id: uuid, name: string, starred_at: timestamp}
    key: {partition: "STARS#{user_id}", sort: "STAR#{repository_id}"}
    patterns:
      of_user: {by: [user_id], order: [starred_at]}

  Notification:
    attributes:
      user_id: uuid
      event_id: id
      text: string
      at: timestamp
      expires_at: {type: timestamp, format: epoch}
    key: {partition: "INBOX#{user_id}", sort: "NOTE#{at}#{event_id}"}
    patterns:
      inbox: {by: [user_id], order: [at]}
