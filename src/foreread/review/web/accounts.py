"""Routes for logging in, and for accounts and tokens."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from foreread.review.accounts import SESSION_SECONDS, NewUser, Password
from foreread.review.service import Service
from foreread.review.store.credentials import Token
from foreread.review.store.users import User
from foreread.review.typed_text import Key, Name, Typed
from foreread.review.web.guards import COOKIE, Admin, Number, Running, Viewer

router = APIRouter(tags=["accounts"])


class Login(Typed):
    """An account's name and password."""

    name: Key
    password: Key


class Setup(Typed):
    """The first account, with the secret of the first-run link."""

    invitation: Key
    user: NewUser


class Reset(Typed):
    """A new password that an admin gives an account."""

    password: Password


class PasswordChange(Reset):
    """A new password for one's own account, with the current one."""

    current: Key


class NewToken(Typed):
    """An API token to be made. `label` tells it from the others."""

    label: Name


class Secret(BaseModel):
    """A new API token, shown once. Send it as `Authorization: Bearer TOKEN`."""

    token: str


class Me(User):
    """The caller's account. `can_pull` is whether the service has a PACS to fetch from."""

    can_pull: bool


@router.post("/setup", status_code=204)
def set_up(service: Running, setup: Setup, request: Request, response: Response) -> None:
    """Make the first account, with the invitation of the link that `serve` prints, and log in."""
    service.accounts.add_first(setup.invitation, setup.user)
    _open_session(service, setup.user.name, request, response)


@router.post("/login", status_code=204)
def log_in(service: Running, login: Login, request: Request, response: Response) -> None:
    name = service.accounts.check_password(login.name, login.password, _address(request))
    _open_session(service, name, request, response)


@router.post("/logout", status_code=204)
def log_out(service: Running, _: Viewer, request: Request, response: Response) -> None:
    service.accounts.end_session(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.get("/me")
def read_me(service: Running, user: Viewer) -> Me:
    return Me(**dict(user), can_pull=service.pacs is not None)


@router.put("/me/password", status_code=204)
def change_password(
    service: Running, user: Viewer, change: PasswordChange, request: Request
) -> None:
    """Change one's own password. It ends the account's sessions and tokens."""
    service.accounts.check_password(user.name, change.current, _address(request))
    service.accounts.set_password(user.name, change.password, user.name)


@router.get("/tokens")
def list_tokens(service: Running, user: Viewer) -> list[Token]:
    return service.accounts.tokens(user.name)


@router.post("/tokens", status_code=201)
def make_token(service: Running, user: Viewer, token: NewToken) -> Secret:
    """A token that may do what the account may."""
    return Secret(token=service.accounts.issue(user.name, token.label or "token"))


@router.delete("/tokens/{token}", status_code=204)
def revoke_token(service: Running, user: Viewer, token: Number) -> None:
    service.accounts.revoke_token(user.name, token)


@router.get("/users")
def list_users(service: Running, _: Admin) -> list[User]:
    return service.accounts.list_users()


@router.post("/users", status_code=204)
def add_user(service: Running, admin: Admin, user: NewUser) -> None:
    service.accounts.add(user, admin.name)


@router.put("/users/{name}/password", status_code=204)
def reset_password(service: Running, admin: Admin, name: str, reset: Reset) -> None:
    service.accounts.set_password(name, reset.password, admin.name)


@router.delete("/users/{name}", status_code=204)
def remove_user(service: Running, admin: Admin, name: str) -> None:
    service.accounts.remove(name, admin.name)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _open_session(service: Service, name: str, request: Request, response: Response) -> None:
    response.set_cookie(
        COOKIE,
        service.accounts.issue(name),
        SESSION_SECONDS,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
