"""`python -m foreread` is the `foreread` command."""

from foreread.cli.commands import app

app(prog_name="foreread")
