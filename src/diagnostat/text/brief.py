"""A result in brief: what a terminal, `print` and a notebook show, and what a report opens with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from diagnostat.text.blocks import Block, Heading
from diagnostat.text.language import Say
from diagnostat.text.markup import to_html
from diagnostat.text.terminal import to_text


class Brief(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Printable(ABC):
    """A dataclass that inherits this needs `repr=False`."""

    @abstractmethod
    def brief(self, say: Say) -> Brief: ...

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        title, blocks = self.brief(Say())
        return f"<div>{to_html([Heading(title), *blocks])}</div>"


def as_text(result: Printable, lang: str = "en", spell: Callable[[str], str] | None = None) -> str:
    """`spell` writes an option's keyword as the front end does."""
    title, blocks = result.brief(Say(lang, spell))
    return to_text([Heading(title), *blocks])
