"""One case of a study: it is run, and what it wrote is read back."""

import json
import zipfile
from functools import cached_property

import numpy as np
from audit.case import READING, Case, questions, read_csv, read_json
from audit.cases import Cases
from audit.commands import diagnostat
from audit.measures import logarithm, measure, on_log_scale
from audit.options import COSTLY, EXCUSED_WORKERS, OPTIONS
from audit.ward import CLASSES, PRIVATE_TEXT, is_analysed

from diagnostat.errors import DataError
from diagnostat.tables.answers import merge_options


class Run(Case):
    command, cases = "study", Cases(OPTIONS, COSTLY)
    excused = EXCUSED_WORKERS

    def write_files(self):
        super().write_files()
        ward = self.ward
        if ward.has_second_file:
            apart, stem = ward.cells[ward.part == "apart"], self.folder / "elsewhere"
            ward.write(apart, stem, "csv")
            if "for_cohort" in self.keywords:
                ward.write(apart.assign(age=12 * apart["age"]), stem, "sheets")
        groups = self.named("column,group\n{smoker},tobacco\n{creat},blood\n{albumin},blood\n")
        (self.folder / "groups.csv").write_text(groups, encoding="utf-8")

    def start(self):
        super().start()
        # A label that only the random validation set has is blank there, and `predict` says to
        # leave it blank.
        if (unseen := (self.cells["lesion"] == PRIVATE_TEXT) & ~self.development).any():
            self.cells.loc[unseen, "lesion"] = np.nan
            self.file = self.ward.write(self.cells, self.folder / "mended")

    def again(self, file, out, **changes):
        return super().again(file, out, jobs=1, **changes)

    @property
    def saved_terms(self):
        """Of every part of the model, with a product as its two factors."""
        stored = [term for part in self.saved["parts"] for term in part.get("terms", ())]
        return [each for term in stored for each in (term if len(term) == 2 else [term])]

    @property
    def reading(self):
        return {key: self.keywords[key] for key in READING if key in self.keywords}

    def apply(self, command, saved, file, **keywords):
        """A saved model may ask whether a conversion still applies, and about an excluded row."""
        try:
            return diagnostat(command, saved, file, **keywords)
        except DataError as error:
            for question in questions(error):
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

    @property
    def log(self):
        """The outcome's scale, if that is a logarithm."""
        return self.results.get("log_outcome")

    @property
    def headline(self):
        amount = "log_r2" if self.log else "r2"
        return {"gaussian": amount, "cox": "c_index"}.get(self.family, "auc")

    def as_modelled(self, amounts):
        return logarithm(amounts, self.log) if self.log else np.asarray(amounts, float)

    def measure(self, truth, values, *more):
        found = measure(self.family, truth, values, *more)
        return found | on_log_scale(truth, values, self.log) if self.log else found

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
