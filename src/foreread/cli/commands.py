"""The `foreread` command."""

from typing import Annotated

import typer

from foreread.cli import drafting, learning, scoring, service
from foreread.cli.terminal import plain_errors

app = typer.Typer(
    help="Learn from an archive of images and reports, and draft the next report. "
    "Research software, not a certified medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"foreread {version('foreread')}")
        raise typer.Exit


@app.callback()
def _main(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_version, is_eager=True)
    ] = False,
) -> None:
    context.with_resource(plain_errors())


for command in (
    *(drafting.demo, learning.check, learning.label, learning.train, drafting.draft),
    *(scoring.evaluate, scoring.ablate, scoring.audit),
    *(
        service.serve,
        service.pull,
        service.export,
        service.backup,
        service.forget,
        service.password,
    ),
):
    app.command()(command)
