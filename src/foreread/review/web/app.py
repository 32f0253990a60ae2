"""The web application: the API under /api, and the page."""

from importlib.metadata import version
from importlib.resources import files

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.routing import compile_path

from foreread import limits
from foreread.errors import ForereadError
from foreread.review.service import Service
from foreread.review.web import accounts, evidence, records, reports, studies
from foreread.review.web.guards import Explanation, Gate, refused

_BODY_BYTES = 1_000_000  # holds the longest report; the routes for uploads set their own limit
# For the OpenAPI description of every route.
_REFUSALS = {
    400: "The input cannot be used",
    401: "No valid credentials",
    403: "The account may not do this",
    404: "There is no such thing",
    409: "It conflicts with the study's present state",
    413: "Past a limit on size",
    422: "The request is malformed",
    429: "Past a limit on rate",
}


def application(service: Service, hosts: frozenset[str]) -> FastAPI:
    app = FastAPI(
        title="foreread",
        version=version("foreread"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # they load from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=_BODY_BYTES,
        form_limits={"max_files": limits.FILES_AN_UPLOAD},
        responses={s: {"model": Explanation, "description": why} for s, why in _REFUSALS.items()},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for routes in (studies, reports, evidence, records, accounts):
        app.include_router(routes.router, prefix="/api")
    app.mount("/page", StaticFiles(packages=[("foreread.review", "static")]))
    app.add_middleware(Gate, accounts=service.accounts, hosts=hosts)
    app.add_api_route("/", _page, include_in_schema=False)

    @app.exception_handler(ForereadError)
    def explain(_: Request, error: ForereadError) -> JSONResponse:
        return refused(getattr(error, "status", 400), str(error))

    @app.exception_handler(RequestValidationError)
    def explain_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        """Without the input, which may be a password."""
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()[:5])
        return refused(422, "; ".join(faults))

    @app.exception_handler(405)
    def list_methods(request: Request, _: Exception) -> JSONResponse:
        """Starlette names only the methods of the first route with that path."""
        paths = app.openapi()["paths"]
        fitting = (path for path in paths if compile_path(path)[0].match(request.scope["path"]))
        answer = refused(405, "This address does not take that method.")
        answer.headers["allow"] = ", ".join(paths.get(next(fitting, None), ["get"])).upper()
        return answer

    return app


def _page() -> HTMLResponse:
    return HTMLResponse(files("foreread.review").joinpath("static/index.html").read_bytes())
