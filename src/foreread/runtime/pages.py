"""Fill a package's HTML template. Every value is escaped."""

from functools import cache
from typing import Any


def page(package: str, template: str, **values: object) -> str:
    return str(_templates(package).get_template(template).render(values))


@cache
def _templates(package: str) -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined)
