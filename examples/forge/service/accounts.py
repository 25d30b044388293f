"""Users and organizations, whose logins are one namespace, and the sessions of users."""

import secrets
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from uuid import uuid4

from .db import Client, Membership, NotFoundError, Organization, Session, User

SESSION_LIFETIME = timedelta(days=14)


def sign_up(db: Client, login: str, email: str) -> str:
    """Gives the token of the user's first session."""
    user = db.user.create(User(user_id=str(uuid4()), login=login, email=email))
    return start_session(db, user.user_id)


def found_organization(db: Client, founder_id: str, login: str) -> None:
    organization = Organization(organization_id=str(uuid4()), login=login)
    with db.transaction() as tx:
        tx.organization.create(organization)
        tx.membership.create(Membership(organization_id=organization.organization_id, user_id=founder_id))


def account_id(db: Client, login: str) -> str:
    match db.collections.account(login=login).first():
        case User(user_id=found) | Organization(organization_id=found):
            return found
    raise NotFoundError("no account has this login")


def acts_for(db: Client, user_id: str, owner_id: str) -> bool:
    return user_id == owner_id or db.membership.get(organization_id=owner_id, user_id=user_id) is not None


def start_session(db: Client, user_id: str) -> str:
    token, expires_at = secrets.token_urlsafe(), datetime.now(UTC) + SESSION_LIFETIME
    db.session.create(Session(token_hash=_hash(token), user_id=user_id, expires_at=expires_at))
    return token


def signed_in(db: Client, token: str) -> str | None:
    """The user's id. An expired session is gone for the client, though DynamoDB deletes it only later."""
    session = db.session.get(token_hash=_hash(token), consistent=True)
    return session.user_id if session else None


def sign_out_everywhere(db: Client, user_id: str) -> None:
    for session in db.session.query.of_user(user_id=user_id):
        db.session.delete(token_hash=session.token_hash)


def _hash(token: str) -> str:
    return sha256(token.encode()).hexdigest()
