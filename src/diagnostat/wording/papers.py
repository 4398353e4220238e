"""A paper's experiment, its tables and its claims in words."""

from functools import partial

import pandas as pd

from diagnostat.papers.result import Reproduction
from diagnostat.text import numbers
from diagnostat.text.blocks import Bullets, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say


def reproduction_brief(result: Reproduction, say: Say) -> Brief:
    tables = [_block(result, name, say) for name in result.captions]
    claims = [
        say(
            "{claim}: {verdict}. Paper: {paper}. Ours: {ours}.",
            claim=each.statement, paper=each.paper, ours=each.ours,
            verdict=say.note(each.verdict).upper(),
        )
        for each in result.claims
    ]  # fmt: skip
    notes = [Paragraph(say.note(note)) for note in result.notes]
    return Brief(
        say.note(result.title),
        [Paragraph(say.note(result.protocol)), *tables, Bullets(claims), *notes],
    )


def _block(result: Reproduction, key: str, say: Say) -> TableBlock:
    def worded(label: object) -> str:
        if isinstance(label, bool):
            return say("Yes") if label else say("No")
        return str(say.note(result.titles.get(str(label), label)))

    def cells(name: str, column: pd.Series) -> pd.Series:
        if column.dtype.kind != "f":
            return column.map(worded)
        if name.startswith("p_"):
            return column.map(numbers.p_value)
        return column.map(
            partial(numbers.fixed, decimals=min(numbers.decimals_for(*column, digits=4), 4))
        )

    table = result.tables[key]
    rows = list(zip(*(cells(str(name), column) for name, column in table.items()), strict=True))
    kinds = [dtype.kind for dtype in table.dtypes]  # whole numbers that lead, such as n, name a row
    names = [kind in "fi" for kind in kinds].index(True) or kinds.index("f")
    return TableBlock(
        say.note(result.captions[key]), [*map(worded, table.columns)], rows, text_columns=names
    )
