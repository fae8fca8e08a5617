"""Option groups that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

if TYPE_CHECKING:
    from ..text import Normaliser

Json = Annotated[bool, Option("--json", help="Print one JSON object in place of tables.")]
Threads = Annotated[int | None, Option(min=1, help="CPU threads.", show_default="every core")]
Seed = Annotated[int, Option(min=0, help="Seed of every random draw.")]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a self-contained HTML report.")
]


@dataclass
class TextOptions:
    normaliser: Annotated[
        Literal["default", "none", "whisper"] | None,
        Option(help="How text becomes words.", show_default="default", rich_help_panel="Text"),
    ] = None
    replacements: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Words or phrases to replace: one 'old<TAB>new' on each line.",
            rich_help_panel="Text",
        ),
    ] = None
    unit: Annotated[
        Literal["word", "character"], Option(help="What a token is.", rich_help_panel="Text")
    ] = "word"

    def build(self) -> "Normaliser | None":
        """The normaliser that the options describe; None if none of them was given."""
        from ..formats import read_replacements
        from ..text import Normaliser

        if self == TextOptions():
            return None
        replacements = read_replacements(self.replacements) if self.replacements else {}
        return Normaliser(self.normaliser or "default", replacements, self.unit)
