"""A paper's experiment, its tables and its claims in words."""

from functools import partial

import pandas as pd

from diagnostat.papers.result import Reproduction
from diagnostat.text import numbers
from diagnostat.text.blocks import Bullets, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say


def reproduction_brief(result: Reproduction, say: Say) -> Brief:
    tables = [_block(caption, result.tables[name]) for name, caption in result.captions.items()]
    claims = [
        say(
            "{claim}: {verdict}. Paper: {paper}. Ours: {ours}.",
            claim=each.statement, paper=each.paper, ours=each.ours,
            verdict=say.note(each.verdict).upper(),
        )
        for each in result.claims
    ]  # fmt: skip
    notes = [Paragraph(say.note(note)) for note in result.notes]
    return Brief(result.title, [Paragraph(result.protocol), *tables, Bullets(claims), *notes])


def _block(caption: str, table: pd.DataFrame) -> TableBlock:
    def cells(name: str, column: pd.Series) -> pd.Series:
        if column.dtype.kind != "f":
            return column.map(str)
        if name.startswith("p_"):
            return column.map(numbers.p_value)
        return column.map(
            partial(numbers.fixed, decimals=min(numbers.decimals_for(*column, digits=4), 4))
        )

    rows = list(zip(*(cells(str(name), column) for name, column in table.items()), strict=True))
    names = max([dtype.kind in "fi" for dtype in table.dtypes].index(True), 1)
    return TableBlock(caption, list(table.columns), rows, text_columns=names)
