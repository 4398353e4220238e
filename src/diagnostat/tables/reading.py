"""The one way in for every table, from a file or a data frame."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.messages import Note
from diagnostat.tables.files.delimited import read_delimited
from diagnostat.tables.files.foreign import refuse_other_kinds
from diagnostat.tables.files.sheet import Sheet
from diagnostat.tables.files.statistical import STATISTICAL, read_statistical
from diagnostat.tables.files.typed import from_frame, read_parquet
from diagnostat.tables.files.workbook import read_workbook
from diagnostat.tables.limits import require_within
from diagnostat.tables.roles.names import is_unnamed, named_as_identifier
from diagnostat.tables.source import Marks, TableFile, stop_to_ask
from diagnostat.tables.typing.cells import label_key, level_name
from diagnostat.tables.typing.columns import Column, are_usable, stay_as_written, type_column
from diagnostat.tables.typing.numbers import leave_out

TableLike: TypeAlias = pd.DataFrame | TableFile | str | Path  # a Polars frame works too
Names = str | Sequence[str] | None
_HISTORY = "diagnostat"  # the key in a frame's `attrs` that tells how it was read
_MOST_NOMINAL = 24  # with more values than this, SPSS itself takes numbers for a scale


@dataclass(frozen=True)
class Table:
    """A table whose columns are typed only when asked for, so a messy one harms no other."""

    sheet: Sheet
    options: TableFile
    history: dict[str, Any]  # column -> its notes and unit, if `to_frame` typed it before
    # Column -> its numbers before `convert`. Its marks for a missing value were for those.
    unconverted: Mapping[str, np.ndarray] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)  # the file's name -> the new one
    file_names: tuple[str, ...] = ()  # every column's, if any was renamed
    # The columns that `derive` added, each with the reason if it could not be worked out.
    derived: Mapping[str, DataError | None] = field(default_factory=dict)
    hidden: pd.Index | None = None  # the rows that `where` excluded, which `column` leaves blank

    @property
    def names(self) -> list[str]:
        return self.sheet.cells.columns.tolist()

    def __len__(self) -> int:
        return len(self.sheet.cells)

    @cached_property
    def is_hidden(self) -> np.ndarray:
        return self.sheet.cells.index.isin([] if self.hidden is None else self.hidden)

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        spellings: dict[str, set[str]] = {}
        for name in self.names:
            spellings.setdefault(_name_key(name), set()).add(name)
        for old, new in self.renamed.items():
            spellings.setdefault(_name_key(old), {new})
        return spellings

    def find(self, name: str) -> str | None:
        """The column that `name` means, allowing for case and spaces if only one fits.

        A renamed column is found by its former name too.
        """
        if name in self.sheet.cells.columns:
            return name
        found = self._spellings.get(_name_key(name), set())
        return next(iter(found)) if len(found) == 1 else None

    def require(self, names: Iterable[str]) -> list[str]:
        found = [self.find(name) or name for name in names]
        for name in found:
            if name not in self.sheet.cells.columns:
                require_choice(Note("column"), name, self.names)
        return list(dict.fromkeys(found))

    def raw(self, name: str) -> pd.Series:
        cells = self.sheet.cells[name]
        if isinstance(cells, pd.DataFrame):
            places = self.sheet.positions or range(1, len(self.names) + 1)
            at = [str(n) for n, each in zip(places, self.names, strict=True) if each == name]
            raise DataError(
                "The header has {name!r} in columns {others} and {last}. Give each its own name.",
                name=name,
                others=", ".join(at[:-1]),
                last=at[-1],
            )
        return cells

    def column(self, name: str, kind: str | None = None, levels: Collection[str] = ()) -> Column:
        """A column typed as it looks, or as `kind` demands. `levels` are those a model knows."""
        if problem := self.derived.get(name):
            raise problem
        cells = self.raw(name)
        if self.hidden is None or not self.is_hidden.any():
            return self._typed(name, cells, kind, levels)
        column = self._typed(name, cells[~self.is_hidden], kind, levels)
        shown = column.cells.astype("boolean") if column.cells.dtype == bool else column.cells
        return replace(column, cells=shown.reindex(cells.index))

    def _typed(
        self, name: str, cells: pd.Series, kind: str | None, levels: Collection[str] = ()
    ) -> Column:
        options = self._options_for(name)
        if name in self.sheet.uncomputed:
            message = Note(
                "Column {name!r} has a formula in row {row} whose result was never saved. Open the "
                "workbook in Excel and save it again.",
                name=name,
                row=self.sheet.uncomputed[name],
            )
            stop_to_ask("formula", [name], message, [leave_out(name)])
        try:
            column = type_column(name, cells, self.sheet, options, kind, levels)
        except DataError:
            # 1042 beside A1043 is no ambiguity in an identifier, nor is a remark in a margin.
            if kind or not (named_as_identifier(name) or is_unnamed(name)):
                raise
            column = type_column(name, cells, self.sheet, options, "text")
        if name in self.history:
            notes, unit = self.history[name]
            column = replace(column, notes=(*notes, *column.notes), unit=unit)
        return column if kind == "numeric" else self._as_declared(name, column, kind, levels)

    def _as_declared(
        self, name: str, column: Column, kind: str | None, levels: Collection[str]
    ) -> Column:
        """Codes as categories, if the file gives them labels or calls them nominal."""
        labels = {level_name(code): text for code, text in self.sheet.labels.get(name, {}).items()}
        measure, is_number = self.sheet.measures.get(name), column.cells.dtype.kind in "iuf"
        is_nominal = measure == "nominal" and is_number and kind is None
        if not (labels or is_nominal) or column.is_date:
            return column
        codes = list(map(level_name, sorted(column.cells.dropna().unique())))
        is_nominal = is_nominal and len(codes) <= _MOST_NOMINAL and not set(codes) <= {"0", "1"}
        is_nominal = is_nominal and not any("." in code for code in codes)
        labelled = [code for code in codes if code in labels]
        if not is_nominal and (not labelled or (levels and set(labelled) <= set(levels))):
            return column
        if not is_nominal and kind is None and is_number and _is_scale(codes, labelled):
            found = listing(f"{code} = {labels[code]}" for code in labelled)
            note = Note(
                "{name!r} stays numeric, as only some of its values have labels: {found}.",
                name=name,
                found=found,
            )
            return replace(column, notes=(*column.notes, note))
        texts = column.cells.map(level_name, na_action="ignore").astype(object)
        order = list(dict.fromkeys(labels.get(code, code) for code in codes))
        named = texts.map(lambda code: labels.get(code, code), na_action="ignore")
        named = named.astype(pd.CategoricalDtype(order, ordered=measure == "ordinal"))
        return type_column(name, named, self.sheet, self._options_for(name), "categorical")

    @cached_property
    def _marks(self) -> dict[str | None, dict[str, list[str]]]:
        """`missing` and `not_missing` by the column that they name, or under None for all."""
        marks: dict[str | None, dict[str, list[str]]] = {}
        for keyword in ("missing", "not_missing"):
            for entry in getattr(self.options, keyword):
                signs = (sign.start() for sign in re.finditer("[=＝]", entry))
                splits = ((self.find(entry[:at]), entry[at + 1 :]) for at in signs)
                name, mark = next((each for each in splits if each[0]), (None, entry))
                marks.setdefault(name, {}).setdefault(keyword, []).append(mark)
        return marks

    def _options_for(self, name: str) -> TableFile:
        if not self._marks:
            return self.options
        if name in self.unconverted:
            return replace(self.options, missing=(), not_missing=())
        keys = (name,) if name in self.derived else (None, name)  # 999 days is no code
        missing, not_missing = (
            [mark for key in keys for mark in self._marks.get(key, {}).get(keyword, ())]
            for keyword in ("missing", "not_missing")
        )
        labels, marks = self.sheet.labels.get(name, {}), set(map(label_key, missing))
        missing += [level_name(code) for code, text in labels.items() if label_key(text) in marks]
        return replace(self.options, missing=missing, not_missing=not_missing)

    def plain_numbers(self) -> set[str]:
        """The columns of numbers that `column` would return as they are, found in bulk."""
        cells, dtypes = self.sheet.cells, self.sheet.cells.dtypes.tolist()
        kinds = np.array([each.kind if isinstance(each, np.dtype) else "" for each in dtypes])
        plain, floats = np.isin(kinds, list("iuf")), kinds == "f"
        if len(cells) < floats.sum():
            plain[floats] = are_usable(cells.loc[:, floats].to_numpy())
        else:  # long columns are not worth copying into one array
            columns = (cells.iloc[:, n].to_numpy() for n in np.flatnonzero(floats))
            plain[floats] = list(map(are_usable, columns))
        return self._with_no_rule(cells.columns[plain])

    def _plain_labels(self) -> set[str]:
        """Likewise for text, in a table so wide that looking at each column would be slow."""
        if len(self) > len(self.names):
            return set()
        texts, stays = self.sheet.cells.select_dtypes("str"), cache(stay_as_written)
        columns = texts.to_numpy(dtype=object, na_value=None).T.tolist()
        plain = [stays(frozenset(cells) - {None}) for cells in columns]
        return self._with_no_rule(texts.columns[plain])

    def _with_no_rule(self, names: pd.Index) -> set[str]:
        sheet = self.sheet
        if None in self._marks or self.hidden is not None or not sheet.cells.columns.is_unique:
            return set()
        rules = (self._marks, self.history, sheet.labels, sheet.measures, sheet.uncomputed)
        return set(names.tolist()).difference(*rules)

    def written(self) -> pd.DataFrame:
        """Every cell as the file has it; a frame's cells as they are. Rows count from 0."""
        cells = self.sheet.cells if self.sheet.written is None else self.sheet.written
        if added := [name for name in self.derived if name not in cells.columns]:
            cells = pd.concat([cells, self.sheet.cells[added].set_axis(cells.index)], axis=1)
        return cells.reset_index(drop=True)

    def to_frame(
        self, categorical: Sequence[str] = (), exclude: Sequence[str] = (), strict: bool = True
    ) -> pd.DataFrame:
        """Every column typed. Unless `strict`, one that cannot be typed is left as it is."""
        coded, left_out, history = set(self.require(categorical)), self.require(exclude), {}
        ready = (self.plain_numbers() | self._plain_labels()) - coded | set(left_out)
        frame, typed = self.sheet.cells, {}
        for name in (name for name in self.names if name not in ready):
            raw = self.raw(name)
            try:
                column = self._typed(name, raw, "categorical" if name in coded else None)
            except DataError:
                if strict:
                    raise
                column = Column(raw)
            cells = column.cells.astype("category") if name in coded else column.cells
            if cells is not raw:
                typed[name] = cells
            if column.notes:
                history[name] = [list(column.notes), column.unit]
        if typed or left_out:
            kept = frame.drop(columns=[*typed, *left_out])
            frame = pd.concat([kept, pd.DataFrame(typed, index=frame.index)], axis=1)
            frame = frame[[name for name in self.names if name not in left_out]]
        frame = frame.reset_index(drop=True)
        # What a later analysis of this frame must know, in a form that Parquet can store.
        options = asdict(self.options.marks) | ({} if strict else {"decimal": self.options.decimal})
        frame.attrs[_HISTORY] = {
            "notes": list(self.sheet.notes),
            "columns": history,
            "options": options,
            "separator": self.sheet.separator,
            "decimals": sorted(self.sheet.decimals),
        }
        return frame


def _is_scale(codes: list[str], labelled: list[str]) -> bool:
    """Whether labels only mark points on a scale: few values, or with unlabelled steps between."""
    bare = [code for code in codes if code not in labelled]
    is_anchored = len(bare) > 1 and codes[::2] == labelled and codes[-1] in labelled
    return len(labelled) < len(bare) or is_anchored or any("." in code for code in bare)


def as_names(names: Names) -> list[str]:
    """One name, several or none, as a list without repeats."""
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))


def _name_key(name: str) -> str:
    return re.sub(r"[_.]", "", label_key(name))


def open_table(
    table: TableLike | Table, verbatim: bool = False, marks: Marks | None = None
) -> Table:
    """Find the table in a file, or take a frame. With `verbatim`, keep its text for `written`."""
    if isinstance(table, Table):
        return table
    if not isinstance(table, str | os.PathLike):
        past = getattr(table, "attrs", {}).get(_HISTORY, {})
        sheet = replace(
            from_frame(table),
            notes=tuple(past.get("notes", ())),
            separator=past.get("separator"),
            decimals=frozenset(past.get("decimals", ())),
        )
        sheet.cells.attrs = {}  # pandas copies these at every step
        options = TableFile("", **past.get("options", {})).with_marks(marks or Marks())
        return Table(sheet, options, past.get("columns", {}))
    source = table if isinstance(table, TableFile) else TableFile(os.fspath(table))
    source = source.with_marks(marks or Marks())
    sheet = _read_sheet(source, verbatim)
    if sheet.cells.empty:
        raise DataError("The table has a header but no rows. Export it again.")
    if sheet.decimals == {","} and not source.decimal:
        sheet = replace(sheet, notes=(*sheet.notes, Note("Commas were read as decimal marks.")))
    return Table(sheet, source, {})


def _read_sheet(source: TableFile, verbatim: bool) -> Sheet:
    path = Path(source)
    if not path.is_file():
        raise DataError("There is no file {path!r}. Check its name and folder.", path=str(path))
    require_within(Note("The file"), path.stat().st_size, "bytes")
    with path.open("rb") as file:
        start = file.read(12)
    refuse_other_kinds(path, start)
    # Hospital systems name text files .xls, so the content decides where it can.
    if start[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(source, verbatim)
    if source.sheet is not None:
        raise DataError(
            "{path!r} is not a workbook, so it has no sheets. Leave out `sheet`.", path=str(path)
        )
    if path.suffix.lower() in STATISTICAL:
        return read_statistical(source, verbatim)
    if path.suffix.lower() in (".parquet", ".pq"):
        return read_parquet(source)
    return read_delimited(source, verbatim)


def read_table(
    path: TableLike, *, categorical: Names = None, exclude: Names = None, **options: Any
) -> pd.DataFrame:
    """Read a CSV, Excel, SPSS, Stata, SAS or Parquet file, however it was saved.

    `options` are the fields of `TableFile`: sheet, encoding, separator, header_row, decimal,
    missing, not_missing, censored and short_rows. Columns named in `categorical` are labels even
    if they look like numbers. An ambiguous column is an error unless `exclude` drops it; an
    analysis that is given the path itself minds only the columns that it uses.

    >>> read_table(pd.DataFrame({"crp": ["<0.5", "4.2", "未查"]}), censored="half").crp.tolist()
    [0.25, 4.2, nan]
    """
    if isinstance(path, str | os.PathLike):
        path = replace(
            path if isinstance(path, TableFile) else TableFile(os.fspath(path)), **options
        )
    table = open_table(path)
    table = replace(table, options=replace(table.options, **options))
    return table.to_frame(as_names(categorical), as_names(exclude))
