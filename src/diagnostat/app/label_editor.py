"""The sheet of labels on screen. A run keeps it among its inputs, as a CSV file."""

import io
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from werkzeug.datastructures import FileStorage, MultiDict

from diagnostat.app.runs import Run
from diagnostat.messages import Note
from diagnostat.tables.labelling import hints
from diagnostat.tables.labelling.rows import Label, Subject, as_csv, from_csv

ROLE = "labels"
MOST_COLUMNS = 200  # a wider table's are labelled in Excel
_MOST_CODES = 8  # of a column of numbers, which may be a category's
_COHORTS = {"study": ("development", "validation"), "validate": ("validation",)}
_TITLES = {"development": Note("Training set"), "validation": Note("Validation set")}


class EditorLine(NamedTuple):
    row: Label
    title: str
    hint: str = ""

    @property
    def key(self) -> str:
        """In ASCII, since a browser alters some characters."""
        return json.dumps(self.row[:3])


def kept_rows(run: Run) -> list[Label]:
    path = run.input(ROLE)
    return from_csv(path.read_text(encoding="utf-8-sig"), is_checked=False) if path else []


def editor_lines(run: Run, goal: str, columns: Sequence[Mapping[str, Any]]) -> list[EditorLine]:
    """What was said of anything else comes last, so that it can be corrected or emptied."""
    rows = {row[:3]: row for row in kept_rows(run)}
    for key in [key for key in rows if key[:2] == ("event", run.options.get("outcome"))]:
        rows["event", "", ""] = rows.pop(key)._replace(source="")
    lines = [
        line._replace(row=rows.pop(line.row[:3], line.row)) for line in _offered(run, goal, columns)
    ]
    rest = (row for row in rows.values() if row.source)
    return [*lines, *(EditorLine(r, ": ".join(filter(None, r[1:3]))) for r in rest)]


def _offered(run: Run, goal: str, columns: Sequence[Mapping[str, Any]]) -> Iterator[EditorLine]:
    if goal in ("study", "regress", "markers", "importance"):  # the form names the outcome
        yield EditorLine(Label("event", ""), Note("Name of the event"), hints.EVENT)
    for name in dict.fromkeys([*_COHORTS.get(goal, ()), *_validated(run) * (goal == "study")]):
        yield EditorLine(
            Label("cohort", name), _TITLES.get(name, name), hints.COHORTS.get(name, "")
        )
    for column in columns[:MOST_COLUMNS]:
        yield EditorLine(Label("column", name := column["name"]), name)
        if column["type"] != "numeric" or len(column["labels"]) <= _MOST_CODES:
            yield from (EditorLine(Label("level", name, each), each) for each in column["labels"])


def _validated(run: Run) -> list[str]:
    """A cohort from another file or sheet has a name once the study has run."""
    path = run.results / "results.json"
    return list(json.loads(path.read_bytes()).get("cohorts", ())) if path.exists() else []


def take_labels(run: Run, form: MultiDict[str, str], sheet: FileStorage | None) -> None:
    """Raises `DataError` for a sheet that cannot be read, once the screen's entries are kept."""
    _keep(run, typed := list(_typed(form, run.options.get("outcome", ""))))
    if sheet:
        from diagnostat.tables.labelling.names import Labels
        from diagnostat.tables.labelling.sheet_file import read_labels

        with tempfile.TemporaryDirectory() as folder:
            sheet.save(path := Path(folder, "labels"))
            _keep(run, Labels(tuple(typed)).overlaid(read_labels(path)).rows)


def _typed(form: MultiDict[str, str], outcome: str) -> Iterator[Label]:
    cells = (form.getlist(f"label_{part}") for part in ("key", "name", "unit", "order"))
    for key, *said in zip(*cells, strict=False):
        match json.loads(key):
            case [subject, str(source), str(level)] if subject in get_args(Subject):
                row = Label(subject, source or outcome, level, *(" ".join(x.split()) for x in said))
                if row.is_filled and row.source:
                    yield row


def _keep(run: Run, rows: Sequence[Label]) -> None:
    if rows:
        run.add_input(ROLE, "labels.csv", io.BytesIO(as_csv(rows).encode("utf-8-sig")))
    else:
        run.remove_input(ROLE)
