"""The options of a diagnostic-accuracy paper, as `options` has those of a study, and one case."""

from functools import cached_property

from audit.case import Case, read_json
from audit.cases import Cases
from audit.options import COMMON, only, switch
from audit.options import OPTIONS as OF_A_STUDY
from audit.ward import is_analysed

MARKERS = {"numbers": ["creat", "albumin", "sbp"], "with a test": ["albumin", "smoker", "creat"]}

OPTIONS = {
    "family": {name: OF_A_STUDY["family"][name] for name in ("binomial", "cox")},
    "competing": OF_A_STUDY["competing"],
    "markers": {
        label: {"predictors": [f"{{{name}}}" for name in names]} for label, names in MARKERS.items()
    },
    "combine": switch({"combine": True}),
    "cutoffs": switch({"cutoffs": ["{albumin}<36"]}),
    "complete_cases": switch({"complete_cases": True}),
    "prevalence": OF_A_STUDY["prevalence"],
    "folds": {"once": {"folds": 5, "repeats": 1}, "repeated": {"folds": 6, "repeats": 2}},
    "probe": {name: {} for name in ("clean", "order", "files")},
    "patients": {
        "single": {},
        "repeated": only({}, family="binomial"),
        "named": only({"patient_id": "{record}"}, family="binomial"),
    },
    **COMMON,
}
OPTIONS["convert"] = {k: value for k, value in COMMON["convert"].items() if k != "outcome"}
OPTIONS["text"] = {label: value for label, value in COMMON["text"].items() if label != "level"}
OPTIONS["derive"] = {label: value for label, value in COMMON["derive"].items() if label != "ratio"}
EXCUSED = {
    "exclude": "`predictors` names the columns.",
    "categorical": "It acts on the table, as in a study, whose audit has it.",
}


class MarkersRun(Case):
    command, cases = "markers", Cases(OPTIONS, {("probe", "files")})
    excused, result_tables = EXCUSED, ("markers", "pairs")

    @cached_property
    def patients(self):
        """The truth of the analysed rows. A yes/no test is 1 if it is positive."""
        rows = self.truth[is_analysed(self.truth)]
        if {"combine", "complete_cases"} & self.keywords.keys():
            rows = rows.dropna(subset=MARKERS[self.case["markers"]])
        return rows.assign(smoker=(rows["smoker"] == "yes") * 1.0).reset_index(drop=True)

    @cached_property
    def written(self):
        return read_json(self.out / "markers.json")

    @property
    def markers(self):
        """Each one's true column, and what was written of it."""
        names = MARKERS[self.case["markers"]]
        return {name: self.written["markers"][self.ward.names[name]] for name in names}
