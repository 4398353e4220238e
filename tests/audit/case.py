"""What a case of any command does: it writes a ward's files, and answers the due questions."""

import json
from functools import cached_property

import numpy as np
import pandas as pd
from audit.commands import diagnostat
from audit.options import Limited
from audit.reading import Manuscript
from audit.ward import PRIVATE_FOLDER, PRIVATE_TEXT, simulate

from diagnostat.errors import DataError
from diagnostat.tables.answers import merge_options

READING = ("sheet", "encoding", "separator", "decimal")


class Case:
    """A subclass gives its `command`, its `cases`, and the keywords that it has `excused`."""

    def __init__(self, seed, root):
        self.seed, self.case, self.folder = seed, self.cases.draw(seed), root / PRIVATE_FOLDER
        self.family, self.out = self.case["family"], self.folder / "results"
        self.ward = ward = simulate(
            np.random.default_rng(seed), self.family, self.case["patients"] != "single"
        )
        given = [{"outcome": "{outcome}"}]
        for option, label in self.case.items():
            value = self.cases.options[option][label]
            value = value.value if isinstance(value, Limited) else value
            given.append(value(ward) if callable(value) else value)
        self.keywords = merge_options(*({k: self.named(v) for k, v in g.items()} for g in given))
        self.truth = ward.truth[ward.in_file].reset_index(drop=True)
        self.cells = ward.cells[ward.in_file].reset_index(drop=True)

    def named(self, value):
        if isinstance(value, list):
            return [self.named(each) for each in value]
        names = self.ward.names | {"folder": self.folder.as_posix()}
        return value.format(**names) if isinstance(value, str) else value

    def write_files(self):
        self.folder.mkdir()
        self.file = self.ward.write(self.cells, self.folder / "patients")
        rows = [f"{{{column}}},,{name}," for column, name in self.ward.labels.items()]
        sheet = "\n".join(["column,level,name,order", *rows, "{lesion},sunken,,1"])
        (self.folder / "names.csv").write_text(self.named(sheet), encoding="utf-8")

    def start(self):
        self.write_files()
        self.printed = self._answering()

    def _answering(self):
        """The table's questions come first, and then its cohort's."""
        in_full = self.case["probe"] == "files"
        for _ in range(2):
            try:
                return self.again(self.file, self.out, in_full=in_full)
            except DataError as error:
                self.keywords = merge_options(self.keywords, *map(self._answer, questions(error)))
        return self.again(self.file, self.out, in_full=in_full)

    def _answer(self, question):
        """The planted text deserves a question, and so does whether another file is converted."""
        offered = self._blanking(question)
        if not offered and self.ward.has_second_file:
            offered = self._conversions(question)
        assert offered, f"a needless question, or no right choice: {question.to_dict()}"
        return offered[self.seed % len(offered)]

    def _blanking(self, question):
        """The choices that read the planted text as a blank, unless that was said already."""
        if PRIVATE_TEXT[:10] not in question.message or "numeric" in self.keywords:
            return []
        choices = (choice.options for choice in question.choices)
        return [c for c in choices if "numeric" in c or PRIVATE_TEXT in str(c.get("missing"))]

    def _conversions(self, question):
        """The choices that convert a column as the study's own table was."""
        rules = self.keywords.get("convert", ())
        return [
            c.options for c in question.choices if any(f"{r}'" in str(c.options) for r in rules)
        ]

    def again(self, file, out, **changes):
        keywords = {k: v for k, v in (self.keywords | changes).items() if v is not None}
        return diagnostat(self.command, file, out=out, **keywords)

    def figures(self, folder):
        """Every number in that folder's `result_tables`, which a subclass names."""
        tables = {name: read_csv(folder / f"{name}.csv") for name in self.result_tables}
        return {name: table.select_dtypes(np.number).to_numpy() for name, table in tables.items()}

    @cached_property
    def report(self):
        return Manuscript(self.out / "report.html")


def questions(error):
    if not error.questions:
        raise error
    return error.questions


def read_csv(path):
    return pd.read_csv(path, engine="pyarrow")  # which rounds correctly


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))
