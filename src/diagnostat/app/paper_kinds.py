"""The papers that users come to write, each with its usual settings. Another is one more entry."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec

from diagnostat.messages import Note


@dataclass(frozen=True)
class PaperKind:
    goal: str  # one of `GOALS`
    title: str
    about: str
    settings: Mapping[str, object] = field(default_factory=dict)  # where its form starts
    shown: tuple[str, ...] = ()  # options that are taken out of their folds, in this order
    required: tuple[str, ...] = ()  # without these, it would be another paper


OWN = "own"  # any goal with its defaults
_BOOSTED = [name for name in ("xgboost", "catboost") if find_spec(name)][:1]
_LEARNERS = ["logistic", "tree", "forest", *_BOOSTED, "neural", "svm", "knn"]

# fmt: off
PAPER_KINDS = {
    "nomogram": PaperKind(
        "study", Note("Nomogram paper"),
        Note("A 7:3 split, LASSO and then regression, the nomogram, and bootstrap validation."),
        {"holdout": 0.3, "select": "lasso", "optimism": 500},
        shown=("select", "optimism"),
    ),
    "learning": PaperKind(
        "study", Note("Machine-learning paper"),
        Note("A 7:3 split, several models compared in one figure, and SHAP to explain the best."),
        {"holdout": 0.3, "models": _LEARNERS},
        shown=("select",),
    ),
    "prognosis": PaperKind(
        "study", Note("Prognosis paper"),
        Note("A 7:3 split, univariable and then multivariable Cox regression, a nomogram for "
             "several times, and risk groups."),
        {"holdout": 0.3, "select": "univariable"},
        shown=("time", "horizon", "competing", "select", "compare"), required=("time", "horizon"),
    ),
    "risk_factor": PaperKind(
        "regress", Note("Risk-factor paper"),
        Note("One exposure under Models 1 to 3, its quartiles and spline, and subgroups."),
        shown=("exposure", "adjust", "subgroup"), required=("exposure",),
    ),
    "accuracy": PaperKind(
        "markers", Note("Diagnostic-accuracy paper"),
        Note("Markers or yes/no tests against a reference standard, alone and combined, with the "
             "STARD checklist."),
        {"combine": True},
        shown=("cutoffs", "prevalence"),
    ),
}
# fmt: on


def with_settings(values: Mapping[str, object], before: str, after: str) -> dict[str, object]:
    """A form's values, once the kind of paper changes from one to another."""
    if before == after:
        return dict(values)
    old, new = (PAPER_KINDS[k].settings if k in PAPER_KINDS else {} for k in (before, after))
    return {key: value for key, value in values.items() if key not in old} | {**new}
