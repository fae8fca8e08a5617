"""The `gsd-engine` command. Argument handling only: each command imports its work when it runs."""

from importlib import import_module
from importlib.util import find_spec

import typer

from .scale import OptionalAddress
from .shell import command

app = typer.Typer(
    help="Measure how much speech-recognition errors damage a collection for search.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _root() -> None:
    pass


for _name in ("score", "align", "conditions", "factors", "index", "bench"):
    if find_spec(f"{__name__}.{_name}"):
        _function = getattr(import_module(f".{_name}", __name__), _name)
        app.command(_name, cls=OptionalAddress)(command(_function))


def main() -> None:
    app(prog_name="gsd-engine")
