"""A result in brief: what a terminal, `print` and a notebook show, and what a report opens with."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import NamedTuple

from diagnostat.text.blocks import Block, Heading
from diagnostat.text.language import Say
from diagnostat.text.markup import to_html
from diagnostat.text.terminal import to_text


class Brief(NamedTuple):
    title: str
    blocks: Sequence[Block]
    # Among the blocks' sentences, those that go with the model when it is saved.
    cautions: tuple[str, ...] = ()
    validations: tuple[str, ...] = ()


class Printable:
    """A result that prints itself. A dataclass that inherits this needs `repr=False`."""

    def brief(self, say: Say) -> Brief:
        """Results hold numbers and import no wording, so theirs is looked up when it is wanted."""
        return resolve_name("diagnostat.wording.briefs:brief_of")(self, say)

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        brief = self.brief(Say())
        return f"<div>{to_html([Heading(brief.title), *brief.blocks])}</div>"


def as_text(result: Printable, lang: str = "en", spell: Callable[[str], str] | None = None) -> str:
    """`spell` writes an option's keyword as the front end does."""
    brief = result.brief(Say(lang, spell))
    return to_text([Heading(brief.title), *brief.blocks])
