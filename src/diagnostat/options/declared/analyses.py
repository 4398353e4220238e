"""The own options of regress, markers, importance, resample, sample-size and reproduce."""

import math
from dataclasses import replace
from typing import Annotated, Any, Literal

from annotated_types import Interval

from diagnostat.errors import option
from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.option import Option, Topic

_POSITIVE = kinds.number(Note("a number above 0"), "X", gt=0, lt=math.inf)
# fmt: off
_STEPS = replace(
    kinds.pairs("STEP", Any), type=Literal["unit", "sd"] | dict[Any, str | float],
    words=Note("unit, sd, or a step for each column"), choices={"unit": "unit", "sd": "sd"},
)
_INTERVALS = {
    "auto": Note("Automatic"), "wald": Note("Wald"), "profile": Note("Profile likelihood"),
}
_CUTOFFS = replace(kinds.entries("RULES"), type=str | list[str] | dict[Any, str | float])
_SIMPLE = {
    "first": Note("Gain when entered first"), "last": Note("Gain when entered last"),
    "betasq": Note("Squared standardised coefficient"), "pratt": Note("Pratt's measure"),
    "car": Note("Squared CAR score"), "relative_weights": Note("Relative weights"),
}
_SHARES = {
    "lmg": Note("LMG (Shapley values)"), "shapley": Note("Shapley values"),
    "dominance": Note("Dominance analysis"), "hierarchical": Note("Hierarchical partitioning"),
    "information": Note("Shares of information"), "pmvd": Note("PMVD"),
    "criticality": Note("Criticality"), **_SIMPLE,
}
_PSEUDO_R2 = {
    "mcfadden": "McFadden", "cox_snell": "Cox-Snell", "nagelkerke": "Nagelkerke",
    "estrella": "Estrella",
}
_CRITERIA = {"aic": "AIC", "bic": "BIC", "cp": "Cp", "adjusted_r2": Note("Adjusted R²")}
_SAMPLES = replace(
    kinds.WHOLE, type=Annotated[int, Interval(ge=20, le=100_000)] | Literal[0, "auto"],
    words=Note("0, auto, or from 20 to 100,000 samples"),
)
_RIDGE = kinds.ValueKind(
    Annotated[float, Interval(ge=0, lt=math.inf)] | Literal["cv"], Note("0, a penalty, or cv"),
    "PENALTY", entry=float,
)
_EXACT = replace(
    kinds.SWITCH, control="choice",
    choices={True: Note("From every subset"), False: Note("From a sample of orders")},
)
_SAMPLERS = {"smoteenn": "SMOTE-ENN", "smote": "SMOTE", "enn": "ENN"}
_CLEANED = {"majority": Note("The largest class"), "all": Note("Any class")}

OPTIONS = (
    Option("reference", "regress", Topic.TERMS, kinds.pairs("COL=LEVEL", Any),
           Note("Reference levels"), examples=(Note("sex=female"),)),
    Option("per", "regress", Topic.TERMS, _STEPS, Note("Step for each effect"),
           Note("To quote all per standard deviation, give sd alone."),
           examples=(Note("age=10"), "crp=sd"), default="unit"),
    Option("units", "regress", Topic.TERMS, kinds.pairs("COL=UNIT", str),
           Note("Units of measurement"), examples=(Note("age=years"),)),
    Option("formula", "regress", Topic.TERMS, kinds.TEXT, Note("Model formula"),
           Note("In place of the predictors, such as age * sex + log(crp) + spline(bmi).")),
    Option("imputations", "regress", Topic.BLANKS, kinds.count(2, 1000),
           Note("Number of imputations"), Note("By default 20 to 50, by the share of blanks.")),
    Option("complete_cases", "regress markers", Topic.BLANKS, kinds.SWITCH,
           Note("Leave out rows with blanks"), default=False),
    Option("intervals", "regress", Topic.OTHER, kinds.one_of(Note("kind of interval"), _INTERVALS),
           Note("Kind of confidence interval"),
           Note("By default Wald's, but the profile likelihood's at or near separation."),
           default="auto"),
    Option("level", "regress importance", Topic.OTHER,
           kinds.number(Note("one such as 0.95, from 0.5 to 1"), ge=0.5, lt=1),
           Note("Confidence level"), default=0.95),
    Option("firth", "regress", Topic.OTHER, kinds.SWITCH, Note("Always use Firth's method"),
           default=False),
    Option("univariable", "regress", Topic.OTHER, kinds.SWITCH,
           Note("Also fit each variable alone"), default=True),

    Option("combine", "markers", Topic.MAIN, kinds.SWITCH, Note("Also combine the markers"),
           Note("By regression, in series and in parallel, in the patients who have them all."),
           default=False),
    Option("cutoffs", "markers", Topic.CUTOFFS, _CUTOFFS, Note("Your own cut-offs"),
           Note("For a yes/no test, give its positive result; for grades, name one."),
           examples=("crp>=10", Note("albumin<3.5")), is_repeatable=True),
    Option("folds", "markers", Topic.OTHER, kinds.count(2), Note("Cross-validation folds"),
           default=10),
    Option("repeats", "markers", Topic.OTHER, kinds.count(1), Note("Repeats of the folds"),
           Note("By default 5, or 1 over 5,000 rows.")),

    Option("method", "importance", Topic.METHOD, kinds.one_of(Note("method"), _SHARES),
           Note("Method"), default="lmg"),
    Option("r2", "importance", Topic.METHOD, kinds.one_of(Note("pseudo-R²"), _PSEUDO_R2),
           Note("R² for a yes/no outcome"), Note("By default it is McFadden's.")),
    Option("criterion", "importance", Topic.METHOD, kinds.one_of(option("criterion"), _CRITERIA),
           Note("Criterion for criticality"), default="aic"),
    Option("compare", "importance", Topic.METHOD,
           kinds.some_of(Note("simple measure"), _SIMPLE),
           Note("Simple measures to show as well")),
    Option("ridge", "importance", Topic.MODEL, _RIDGE, Note("Ridge penalty"),
           Note("A number, or cv to cross-validate one. By default there is none, unless the rows "
                "are too few.")),
    Option("impute", "importance", Topic.COLUMNS, kinds.SWITCH,
           Note("Fill in blanks, and keep their rows"), default=False),
    Option("correlation", "importance", Topic.COLUMNS, kinds.SWITCH,
           Note("The table is a correlation or covariance matrix"), default=False),
    Option("bootstrap", "importance", Topic.OTHER, _SAMPLES, Note("Bootstrap samples"),
           Note("By default 200 to 1,000, as time allows. With 0 there are no intervals.")),
    Option("exact", "importance", Topic.OTHER, _EXACT, Note("How the shares are computed"),
           Note("By default they are exact if time allows."), flags=("--exact", "--sampled")),
    Option("tolerance", "importance", Topic.OTHER, kinds.SHARE,
           Note("Standard error to reach in sampling"), Note("As a part of the total."),
           default=0.001),
    Option("budget", "importance", Topic.OTHER,
           kinds.number(Note("a number of seconds"), "SECONDS", gt=0, lt=math.inf),
           Note("Seconds of work to allow"),
           Note("On one core, for the shares and again for the intervals."), default=20.0),

    Option("method", "resample", Topic.METHOD, kinds.one_of(Note("method"), _SAMPLERS),
           Note("Method"), default="smoteenn"),
    Option("smote_neighbours", "resample", Topic.METHOD, kinds.count(1),
           Note("Neighbours for SMOTE"), default=5),
    Option("enn_neighbours", "resample", Topic.METHOD, kinds.count(1), Note("Neighbours for ENN"),
           default=3),
    Option("clean", "resample", Topic.METHOD, kinds.one_of(Note("class to clean"), _CLEANED),
           Note("Class that ENN may remove rows from"), default="majority"),
    Option("unanimous", "resample", Topic.METHOD, kinds.SWITCH,
           Note("Remove a row if even one neighbour disagrees"), default=False),

    Option("terms", "sample-size", Topic.MAIN, kinds.count(1), Note("Number of candidate terms"),
           Note("One for each measurement, and one for each category but the first."),
           is_required=True),
    Option("prevalence", "sample-size", Topic.MAIN, kinds.SHARE,
           Note("Share of patients with the outcome"), Note("Between 0 and 1, such as 0.2.")),
    Option("rate", "sample-size", Topic.KIND, _POSITIVE, Note("Event rate, for survival"),
           Note("Events for each unit of follow-up time, such as 0.065 for each patient-year.")),
    Option("follow_up", "sample-size", Topic.KIND, _POSITIVE, Note("Mean follow-up"),
           Note("In the rate's unit of time.")),
    Option("horizon", "sample-size", Topic.KIND, _POSITIVE, Note("Time that risks are for"),
           Note("In the rate's unit of time.")),
    Option("auc", "sample-size", Topic.MAIN,
           kinds.number(Note("a value from 0.501 to 0.999"), "AUC", ge=0.501, le=0.999),
           Note("AUC that you expect"), Note("From earlier work, such as 0.8.")),
    Option("r2", "sample-size", Topic.OTHER, kinds.SHARE, Note("Cox-Snell R² that you expect"),
           Note("In place of the AUC.")),
    Option("threshold", "sample-size", Topic.OTHER, kinds.SHARE,
           Note("Risk that counts as positive"), Note("To validate the net benefit there too.")),

    Option("quick", "reproduce", Topic.OTHER, kinds.SWITCH,
           "A small run of simulation, arrhythmia or imbalance", default=False),
    Option("replicates", "reproduce", Topic.OTHER, kinds.count(2, 1000),
           "Replicates of each setting of the simulation", "By default there are 100."),
)
