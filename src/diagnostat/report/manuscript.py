"""The one shape of every report: a verdict, a manuscript and a supplement."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from importlib.resources import files
from itertools import groupby
from typing import Any, NamedTuple

from diagnostat import __version__
from diagnostat.messages import joined
from diagnostat.text.blocks import Block, Figure, Interactive, Paragraph, TableBlock
from diagnostat.text.language import Say

# Unicode keeps these two characters for a program's own use, so no text of the user's has them.
_MARK = re.compile("( ?)\ufdd0(cite|refer):([^\ufdd1]*)\ufdd1")


def cite(*keys: str) -> str:
    """A value for a template, which becomes "[1,2]". The keys are those of references.toml."""
    return f"\ufdd0cite:{','.join(keys)}\ufdd1"


def refer(name: str) -> str:
    """A value for a template, which becomes "Table 2" or "Figure S1": the block of this name."""
    return f"\ufdd0refer:{name}\ufdd1"


def asset(name: str) -> str:
    return (files("diagnostat.report") / "assets" / name).read_text(encoding="utf-8")


class Part(NamedTuple):
    name: str  # verdict, methods, results, references or supplement
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Report:
    title: str
    parts: list[Part]
    say: Say

    @property
    def blocks(self) -> list[Block]:
        return [block for part in self.parts for block in part.blocks]

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    @property
    def origin(self) -> str:
        return self.say(
            "diagnostat {version}: a research tool, not a medical device.",
            version=__version__,
        )


def compose(
    title: str,
    say: Say,
    *,
    verdict: Iterable[Block],
    methods: Iterable[Block],
    results: Iterable[Block],
    supplement: Iterable[Block] = (),
) -> Report:
    """Number the tables, figures and references, and put those numbers into the text.

    Methods and Results are for pasting into a paper: they name no option, file or code.
    """
    parts = [
        Part("verdict", say("Verdict"), list(verdict)),
        Part("methods", say("Methods"), list(methods)),
        Part("results", say("Results"), list(results)),
        Part("supplement", say("Supplement"), list(supplement)),
    ]
    names: dict[str, str] = {}
    counts = Counter[tuple[type, str]]()
    for part in parts[1:]:
        prefix = "S" * (part.name == "supplement")
        for position, block in enumerate(part.blocks):
            if isinstance(block, TableBlock | Figure):
                counts[type(block), prefix] += 1
                n = f"{prefix}{counts[type(block), prefix]}"
                label = (
                    say("Table {n}", n=n)
                    if isinstance(block, TableBlock)
                    else say("Figure {n}", n=n)
                )
                caption = say("{label}. {caption}", label=label, caption=block.caption)
                names[block.name], part.blocks[position] = label, replace(block, caption=caption)
    cited: dict[str, int] = {}

    def fill(mark: re.Match[str]) -> str:
        space, kind, keys = mark.groups()
        if kind == "refer":
            after = mark.string[mark.end() :][:1]
            return space + joined(names[keys], after).removesuffix(after)
        numbers = sorted({cited.setdefault(key, len(cited) + 1) for key in keys.split(",")})
        return f"{space}[{','.join(_runs(numbers))}]"

    for part in parts:
        part.blocks[:] = [
            _reworded(block, lambda text: _MARK.sub(fill, text)) for block in part.blocks
        ]
    references = tomllib.loads(asset("references.toml"))
    listed: list[Block] = [Paragraph(f"[{n}] {references[key]}") for key, n in cited.items()]
    parts.insert(3, Part("references", say("References"), listed))
    return Report(title, [part for part in parts if part.blocks], say)


def _runs(numbers: list[int]) -> Iterator[str]:
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        yield from [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run


def _reworded(block: Block, change: Callable[[str], str]) -> Block:
    def changed(value: Any) -> Any:
        if isinstance(value, str):
            return change(value) if "\ufdd0" in value else value
        return [changed(each) for each in value] if isinstance(value, list | tuple) else value

    if isinstance(block, Interactive):
        return block
    return replace(
        block, **{each.name: changed(getattr(block, each.name)) for each in fields(block)}
    )
