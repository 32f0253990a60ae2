"""The ways in which the service says no. Each has its HTTP status."""

from foreread.errors import ForereadError


class Refusal(ForereadError):
    """A request that the service will not carry out. `status` is the HTTP status of the answer."""

    status = 400


class Unknown(Refusal):
    """The caller has not shown who they are."""

    status = 401


class Forbidden(Refusal):
    """The caller may not do this."""

    status = 403


class Missing(Refusal):
    """What was asked for does not exist."""

    status = 404


class Conflict(Refusal):
    """The request does not fit the present state of the study or account."""

    status = 409


class TooLarge(Refusal):
    """The request is past a limit on size."""

    status = 413


class TooOften(Refusal):
    """There have been too many attempts."""

    status = 429
