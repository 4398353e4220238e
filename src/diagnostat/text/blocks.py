"""What a summary or a report says, apart from how it is shown. Every string is plain text."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Cautions:
    """Reasons to distrust a result, which are set apart so that they are not missed."""

    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class FormulaLines:
    lines: Sequence[str]


@dataclass(frozen=True)
class TableBlock:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1  # the first so many are aligned left; the rest hold numbers
    strong: Collection[int] = ()  # rows in bold
    indented: Collection[int] = ()  # rows under the one above, such as a variable's levels
    over: Sequence[str] = ()  # a heading above each column's; equal neighbours are joined
    name: str = ""  # for the text to refer to it by


@dataclass(frozen=True)
class Figure:
    name: str  # of its files, and for the text to refer to it by
    caption: str
    draw: Callable[[Any], object]  # on a matplotlib axis
    size: tuple[float, float]  # inches; a page holds 6.7 by 8.6


@dataclass(frozen=True)
class Link:
    """To an `Interactive` block. Only a web page shows it."""

    text: str
    name: str


@dataclass(frozen=True)
class Interactive:
    """Our own markup, in which users' text is already escaped. Only a web page shows it."""

    name: str
    html: str


Block: TypeAlias = (
    Heading
    | Paragraph
    | Bullets
    | Cautions
    | FormulaLines
    | TableBlock
    | Figure
    | Link
    | Interactive
)
