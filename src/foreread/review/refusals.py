"""The ways in which the service says no. Each has its HTTP status."""

from foreread.errors import ForereadError


class Refusal(ForereadError):
    status = 400


class Unknown(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class Missing(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class TooOften(Refusal):
    status = 429
