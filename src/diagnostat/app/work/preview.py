"""How a table was read, with the heights of a small plot for each column."""

import json
from typing import Any

import numpy as np

from diagnostat.app.labels import in_each_language
from diagnostat.app.runs import Run
from diagnostat.runtime.scanners import patiently
from diagnostat.tables.answered import open_answered
from diagnostat.tables.inspection import ColumnSummary, inspect_table
from diagnostat.tables.labelling.time_unit import unit_in_name
from diagnostat.tables.reading import Table
from diagnostat.tables.typing.cells import level_name
from diagnostat.tables.typing.variables import OTHER
from diagnostat.text.numbers import quantity

_BARS = 16
_IN_A_YEAR = {"day": 365, "month": 12, "year": 1}


def write_preview(run: Run) -> None:
    table = open_answered(str(run.input("table")), run.keywords())
    found, plain = inspect_table(table), table.plain_numbers()
    asked = {name for question in found.questions for name in question.columns}
    columns = [
        _described(column, table, column.name in plain) | {"asked": column.name in asked}
        for column in found.columns
    ]
    notes = [in_each_language(note) for note in found.notes]
    preview = {"rows": found.rows, "columns": columns, "notes": notes, "version": run.started}
    (whole := run.preview_file.with_suffix(".tmp")).write_text(json.dumps(preview), "utf-8")
    patiently(whole.replace, run.preview_file)


def _described(column: ColumnSummary, table: Table, is_plain: bool) -> dict[str, Any]:
    levels = list(column.levels.items())[:_BARS]
    bars, labels = [count for _, count in levels], [name for name, _ in levels if name != OTHER]
    spread = [column.minimum, column.median, column.maximum]
    if column.median is not None:
        cells = table.raw(column.name) if is_plain else table.column(column.name, "numeric").cells
        distinct, counts = np.unique(cells.dropna().to_numpy(dtype=float), return_counts=True)
        if len(distinct) <= _BARS:
            labels = [level_name(value) for value in distinct]
        # np.histogram would refuse a range that is as narrow as rounding error.
        places = (distinct - distinct[0]) / (np.ptp(distinct) or 1)
        bins = np.minimum(places * _BARS, _BARS - 1).astype(int)
        bars = np.bincount(bins, counts, _BARS).tolist()
    return {
        "name": column.name,
        "type": column.type,
        "usable": column.role in ("predictor", "unsettled"),
        "missing": column.missing,
        "levels": levels,
        "n_levels": len(column.levels),
        "spread": [quantity(value) for value in spread if value is not None],
        "labels": labels,  # those that could be an outcome's event
        "horizons": _usual_horizons(column),
        "bars": [round(count / max(bars), 3) for count in bars],
        "reason": column.reason and in_each_language(column.reason),
    }


def _usual_horizons(column: ColumnSummary) -> list[int]:
    """One, three and five years, if this were the follow-up time, as far as it reaches."""
    year = _IN_A_YEAR.get(unit_in_name(column.name) or "", 0)
    return [n * year for n in (1, 3, 5) if 0 < n * year < (column.maximum or 0)]
