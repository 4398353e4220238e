"""The first of a table's predictions, as a page shows them."""

import pandas as pd

from diagnostat.families.outcome import Outcome
from diagnostat.serving.prediction import Predicted
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.text.numbers import number
from diagnostat.wording.predictions import heading, risk_columns

_ROWS_SHOWN = 100


def predictions_table(predicted: Predicted, outcome: Outcome, say: Say) -> TableBlock:
    """Rows are labelled by their number, and by the identifier if there is one."""
    first, identifier = predicted.table.head(_ROWS_SHOWN), predicted.identifier
    added = [name for name in predicted.added if (first[name] != "").any()]
    labels = (
        [(identifier, first[identifier].astype(object).fillna("").map(str))] if identifier else []
    )
    shown = [
        (say("Row"), [str(row + 1) for row in range(len(first))]),
        *labels,
        *((heading(name, outcome, say), [_cell(name, x) for x in first[name]]) for name in added),
    ]
    caption = say(
        "The first {shown:,} of {count:,} rows. The file to download has every row and column.",
        shown=len(first),
        count=len(predicted.table),
    )
    return TableBlock(
        caption,
        [name for name, _ in shown],
        list(zip(*(cells for _, cells in shown), strict=True)),
        note=risk_columns(added, outcome, say),
        text_columns=1 + len(labels),
    )


def _cell(column: str, value: object) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.1%}" if column.partition(":")[0] == "risk" else number(value)
