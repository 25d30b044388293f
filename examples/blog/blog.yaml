# A blog that states only its questions. `singletable plan` shows the keys that answer them.
entities:
  Author:
    attributes:
      author_id: ulid
      email: {type: email, case: lower}
      name: string
    key:
      partition: "AUTHOR#{author_id}"
      sort: AUTHOR
    patterns:
      by_email:
        description: Signing in, however the address is capitalized
        by: [email]

  Post:
    attributes:
      post_id: ulid
      author_id: ulid
      title: string
      body: string
      published_at: optional timestamp
    key:
      partition: "POST#{post_id}"
      sort: POST
    patterns:
      of_author:
        description: An author's page. Drafts have no published_at, so they are left out
        by: [author_id]
        order: [published_at]
        returns: [title]

  Comment:
    attributes:
      post_id: ulid
      comment_id: ulid
      author_id: ulid
      text: string
    key:
      partition: "POST#{post_id}"
      sort: "COMMENT#{comment_id}"
    patterns:
      of_post:
        description: The thread under a post. ULIDs sort by time
        by: [post_id]
        order: [comment_id]
      of_author:
        description: What one person has said
        by: [author_id]
        order: [comment_id]
