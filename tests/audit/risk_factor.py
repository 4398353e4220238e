"""The options of a risk-factor paper, as `options` has those of a study, and one such case."""

from functools import cached_property

from audit import spoiling
from audit.case import Case
from audit.cases import Cases
from audit.options import COMMON, EXCUSED_WORKERS, NOT_SURVIVAL, only, switch
from audit.options import OPTIONS as OF_A_STUDY
from audit.ward import is_analysed

EXPOSURES = {"number": "creat", "gappy": "albumin", "logarithm": "creat", "levels": "lesion"}
ADJUSTMENTS = {"once": [["age", "smoker"]], "twice": [["age"], ["sbp", "packs"]]}
SUBGROUPS = {"no": [], "levels": ["smoker"], "numbers": ["age", "sbp=135"]}


def _columns(names):
    """`["age", "sbp=135"]` is `["{age}", "{sbp}=135"]`."""
    return ["{{{}}}{}{}".format(*name.partition("=")) for name in names]


OPTIONS = {
    "family": OF_A_STUDY["family"] | {"cox": {"event": "yes", "time": "{months}"}},
    "competing": OF_A_STUDY["competing"],
    "exposure": {
        label: {"exposure": f"log({{{name}}})" if label == "logarithm" else f"{{{name}}}"}
        for label, name in EXPOSURES.items()
    },
    "adjust": {
        label: {"adjust": [",".join(_columns(each)) for each in lists]}
        for label, lists in ADJUSTMENTS.items()
    },
    "quantiles": switch(only({"quantiles": 3}, exposure="number gappy logarithm")),
    "subgroup": {
        label: {"subgroup": _columns(names)} if names else {} for label, names in SUBGROUPS.items()
    },
    "blanks": {"left out": {"complete_cases": True}, "imputed": {"imputations": 3}},
    "probe": {name: {} for name in ("clean", "order", "files")},
    "patients": {
        "single": {},
        "repeated": only({}, family=NOT_SURVIVAL),
        "named": only({"patient_id": "{record}"}, family=NOT_SURVIVAL),
    },
    "design": {
        "cohort": {},
        "weights": only(spoiling.weighted, patients="single", competing="no"),
        "survey": only(spoiling.surveyed, patients="single", competing="no"),
        "entry": only(spoiling.late_entry, family="cox", competing="no", convert="no all mixed"),
        "strata": only(spoiling.stratified, family="cox", competing="no"),
    },
    "per": switch(only({"per": ["{creat}=sd"]}, exposure="number")),
    "reference": switch(only({"reference": ["{lesion}=raised"]}, exposure="levels")),
    "level": switch({"level": 0.9}),
    "univariable": switch({"univariable": False}),
    "units": switch({"units": ["{age}=years"]}),
    **COMMON,
}
OPTIONS["text"] = {label: value for label, value in COMMON["text"].items() if label != "level"}
EXCUSED = {
    **EXCUSED_WORKERS,
    **dict.fromkeys(["predictors", "exclude", "formula"], "`adjust` names the columns."),
    "categorical": "It acts on the table, as in a study, whose audit has it.",
    **dict.fromkeys(["firth", "intervals"], "statsmodels, the reference, lacks these methods."),
}


class RiskFactorRun(Case):
    command, cases = "regress", Cases(OPTIONS, {("probe", "files")})
    excused = EXCUSED

    @property
    def exposure(self):
        return EXPOSURES[self.case["exposure"]]

    @property
    def subgroups(self):
        return SUBGROUPS[self.case["subgroup"]]

    @property
    def confounders(self):
        """Those of Model 1, Model 2 and so on."""
        added = ADJUSTMENTS[self.case["adjust"]]
        return [[name for each in added[:k] for name in each] for k in range(len(added) + 1)]

    @cached_property
    def patients(self):
        """The truth of the rows that every model should use."""
        rows = self.truth[is_analysed(self.truth)]
        if "complete_cases" in self.keywords:
            rows = rows.dropna(subset=[self.exposure, *self.confounders[-1]])
        return rows.reset_index(drop=True)

    @property
    def result_tables(self):
        return ["exposure", "coefficients"] + ["subgroups"] * bool(self.subgroups)
