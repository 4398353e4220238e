"""The first of a table's predictions, as a page shows them."""

import pandas as pd

from diagnostat.fitted.model import DiagnosticModel
from diagnostat.serving.prediction import Predicted
from diagnostat.text.blocks import TableBlock
from diagnostat.text.language import Say
from diagnostat.text.numbers import number
from diagnostat.wording.predictions import heading, risk_columns
from diagnostat.wording.relabelled import relabelled

_ROWS_SHOWN = 100


def predictions_table(predicted: Predicted, say: Say) -> TableBlock:
    """Rows are labelled by their number, and by the identifier if there is one."""
    first, identifier = predicted.table.head(_ROWS_SHOWN), predicted.identifier
    added = [name for name in predicted.added if (first[name] != "").any()]
    labels = (
        [(identifier, first[identifier].astype(object).fillna("").map(str))] if identifier else []
    )
    shown = [
        (say("Row"), [str(row + 1) for row in range(len(first))]),
        *labels,
        *(
            (_heading(name, predicted.labelled, say), [_cell(name, x) for x in first[name]])
            for name in added
        ),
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
        note=risk_columns(added, predicted.labelled.outcome, say),
        text_columns=1 + len(labels),
    )


def _heading(column: str, saved: DiagnosticModel, say: Say) -> str:
    """In the author's words. The file keeps the table's."""
    kind, colon, about = column.partition(":")
    if kind == "contribution":
        about = saved.labels.column(about)
    elif saved.outcome.classes:
        about = saved.labels.level(saved.outcome.name, about)
    return heading(kind + colon + about, relabelled(saved).outcome, say)


def _cell(column: str, value: object) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    return f"{value:.1%}" if column.partition(":")[0] == "risk" else number(value)
