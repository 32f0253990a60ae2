"""What every request must pass before its body is read, and who may do what."""

import logging
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foreread.review.accounts import Accounts
from foreread.review.refusals import Forbidden, Refusal, Unknown
from foreread.review.service import Service
from foreread.review.store.users import User

COOKIE = "foreread_session"
PAGE_HEADER = "x-foreread"  # the page sends it, and another site cannot make a browser do so
_OPEN = {"/api/login", "/api/setup", "/api/openapi.json"}  # needed before anyone has credentials
# On every answer: patient data is not to be cached, framed, or read by another site.
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'self'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}
_log = logging.getLogger("foreread")


class Explanation(BaseModel):
    """Why a request was refused, in words for the user."""

    detail: str


def refused(status: int, detail: str) -> JSONResponse:
    headers = {401: {"www-authenticate": "Bearer"}, 429: {"retry-after": "300"}}.get(status)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


class Gate:
    """The middleware that checks each request's host, origin and credentials.

    Everything under /api needs credentials unless it is listed as open, so no route can forget.
    """

    def __init__(self, app: ASGIApp, accounts: Accounts, hosts: frozenset[str]) -> None:
        self._app, self._accounts, self._hosts = app, accounts, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def guarded(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await self._admit(Request(scope))
            await self._app(scope, receive, guarded)
        except Refusal as refusal:
            await refused(refusal.status, str(refusal))(scope, receive, guarded)
        except Exception as error:  # a traceback's message may quote a patient's data
            _log.error(
                "%s failed: %s", getattr(scope.get("route"), "name", ""), type(error).__name__
            )
            if not started:
                await refused(500, "The service failed. Nothing was changed.")(
                    scope, receive, guarded
                )

    async def _admit(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        if host.rsplit(":", not host.endswith("]"))[0].strip("[]") not in self._hosts:
            raise Refusal("This service does not go by that name. Start it with --allow-host NAME.")
        changes = request.method not in ("GET", "HEAD", "OPTIONS")
        origin = request.headers.get("origin")
        if changes and origin and origin.lower().partition("://")[2] != host:
            raise Forbidden("Another site may not act here.")
        path = request.scope["path"]
        if path.startswith("/api") and path not in _OPEN:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            by_token = scheme.lower() == "bearer"
            secret = token.strip() if by_token else request.cookies.get(COOKIE, "")
            request.state.user = secret and await run_in_threadpool(self._accounts.holder, secret)
            if not request.state.user:
                raise Unknown("Log in, or send an API token.")
            # No other site can make a browser add a header.
            if changes and not by_token and PAGE_HEADER not in request.headers:
                raise Forbidden(
                    f"A request that uses the session must have the header {PAGE_HEADER}."
                )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _user(request: Request, _: Annotated[Any, Depends(HTTPBearer(auto_error=False))]) -> User:
    user: User = request.state.user
    return user


Running = Annotated[Service, Depends(_service)]
Viewer = Annotated[User, Depends(_user)]


async def _editor(user: Viewer) -> User:
    if user.role == "viewer":
        raise Forbidden("This account may only look.")
    return user


async def _signer(user: Viewer) -> User:
    if user.role != "signer":
        raise Forbidden("Only a signer may sign.")
    return user


async def _admin(user: Viewer) -> User:
    if not user.admin:
        raise Forbidden("Only an admin may do this.")
    return user


Editor = Annotated[User, Depends(_editor)]
Signer = Annotated[User, Depends(_signer)]
Admin = Annotated[User, Depends(_admin)]
# An id, up to the largest whole number that JavaScript holds exactly.
Number = Annotated[int, Path(ge=1, le=2**53)]
