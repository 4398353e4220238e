"""One case: its files are written, its study is run, and what that wrote is read back."""

import json
import zipfile
from functools import cached_property

import numpy as np
import pandas as pd
from audit.cases import draw
from audit.commands import diagnostat
from audit.options import OPTIONS, Limited
from audit.reading import Manuscript
from audit.ward import CLASSES, PRIVATE_FOLDER, PRIVATE_TEXT, is_analysed, simulate

from diagnostat.errors import DataError
from diagnostat.tables.answers import merge_options

READING = ("sheet", "encoding", "separator", "decimal")


class Run:
    def __init__(self, seed, root):
        self.seed, self.case, self.folder = seed, draw(seed), root / PRIVATE_FOLDER
        self.family, self.out = self.case["family"], self.folder / "results"
        self.ward = ward = simulate(
            np.random.default_rng(seed), self.family, self.case["patients"] != "single"
        )
        given = [{"outcome": "{outcome}"}]
        for option, label in self.case.items():
            value = OPTIONS[option][label]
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

    def study(self):
        ward = self.ward
        self.folder.mkdir()
        self.file = ward.write(self.cells, self.folder / "patients")
        if ward.has_second_file:
            apart, stem = ward.cells[ward.part == "apart"], self.folder / "elsewhere"
            ward.write(apart, stem, "csv")
            if "for_cohort" in self.keywords:
                ward.write(apart.assign(age=12 * apart["age"]), stem, "sheets")
        groups = self.named("column,group\n{smoker},tobacco\n{creat},blood\n{albumin},blood\n")
        (self.folder / "groups.csv").write_text(groups, encoding="utf-8")
        rows = [f"{{{column}}},,{name}," for column, name in ward.labels.items()]
        sheet = "\n".join(["column,level,name,order", *rows, "{lesion},sunken,,1"])
        (self.folder / "names.csv").write_text(self.named(sheet), encoding="utf-8")
        self.printed = self._answering()
        # A label that only the random validation set has is blank there, and `predict` says to
        # leave it blank.
        if (unseen := (self.cells["lesion"] == PRIVATE_TEXT) & ~self.development).any():
            self.cells.loc[unseen, "lesion"] = np.nan
            self.file = ward.write(self.cells, self.folder / "mended")

    def _answering(self):
        """The table's questions come first, and then its cohort's."""
        in_full = self.case["probe"] == "files"
        for _ in range(2):
            try:
                return self.again(self.file, self.out, in_full=in_full)
            except DataError as error:
                self.keywords = merge_options(self.keywords, *map(self._answer, _questions(error)))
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
        return diagnostat("study", file, out=out, jobs=1, **keywords)

    @property
    def reading(self):
        return {key: self.keywords[key] for key in READING if key in self.keywords}

    def apply(self, command, saved, file, **keywords):
        """A saved model may ask whether a conversion still applies, and about an excluded row."""
        try:
            return diagnostat(command, saved, file, **keywords)
        except DataError as error:
            for question in _questions(error):
                offered = self._conversions(question)
                if not offered and "where" in self.keywords:
                    offered = self._blanking(question)
                assert offered, f"{command} asks needlessly, or has no right choice: {question}"
                keywords = merge_options(keywords, offered[0])
            return diagnostat(command, saved, file, **keywords)

    def predict(self, file=None, folder=None, **keywords):
        """By default, the study's own model on the study's own file."""
        keywords |= self.reading if file is None else {}
        out, saved = self.folder / "predicted.csv", (folder or self.out) / "model.zip"
        out.unlink(missing_ok=True)
        self.apply("predict", saved, file or self.file, out=out, **keywords)
        return read_csv(out)

    def values(self, table, name=None):
        """The predictions in `predict`'s table, or those of one model in held_out.csv."""
        name = name or ("predicted" if self.family == "gaussian" else "risk")
        labels = CLASSES.get(self.family)
        return table[[f"{name}:{each}" for each in labels] if labels else name].to_numpy(float)

    @cached_property
    def predicted(self):
        return self.predict()

    @cached_property
    def results(self):
        return read_json(self.out / "results.json")

    @cached_property
    def held_out(self):
        return read_csv(self.out / "held_out.csv")

    @cached_property
    def report(self):
        return Manuscript(self.out / "report.html")

    @cached_property
    def saved(self):
        with zipfile.ZipFile(self.out / "model.zip") as archive:
            return json.loads(archive.read("model.json"))

    @cached_property
    def development(self):
        """Which rows of the file the model should have been built on."""
        own = [rows for file, _, rows in self.cohorts.values() if file is None]
        return is_analysed(self.truth).to_numpy() & ~np.any(own, axis=0)

    @cached_property
    def cohorts(self):
        """By name: its file unless that is the study's, the truth of that file, and which rows."""
        ward, found = self.ward, {}
        for name, rows in ward.cohorts.items():
            if ward.has_second_file:
                truth = ward.truth[rows].reset_index(drop=True)
                found[name] = self.folder / "elsewhere.csv", truth, is_analysed(truth).to_numpy()
            else:
                rows = (rows & is_analysed(ward.truth))[ward.in_file].to_numpy()
                found[self.named(name)] = None, self.truth, rows
        if "holdout" in self.keywords:
            listed = read_csv(self.out / "cohorts.csv")["cohort"]
            found["validation"] = None, self.truth, (listed == "validation").to_numpy()
        return found


def _questions(error):
    if not error.questions:
        raise error
    return error.questions


def read_csv(path):
    return pd.read_csv(path, engine="pyarrow")  # which rounds correctly


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))
