"""What the user can ask for, in plain words, and the fields that each goal shows or folds away."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from diagnostat.app.fields import FAMILIES, FIELDS, Field
from diagnostat.messages import Note


class Fold(NamedTuple):
    title: str
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Goal:
    title: str
    about: str = ""
    shown: tuple[Field, ...] = ()
    folds: tuple[Fold, ...] = ()
    inputs: tuple[str, ...] = ("table",)  # the command's arguments
    out_file: str | None = None  # what `--out` names, if that is not a folder

    @property
    def fields(self) -> list[Field]:
        return [*self.shown, *(each for fold in self.folds for each in fold.fields)]


def _fields(*given: str | Field) -> tuple[Field, ...]:
    """From fields, and from keywords with spaces between them."""
    parts = (map(FIELDS.__getitem__, x.split()) if isinstance(x, str) else [x] for x in given)
    return tuple(each for part in parts for each in part)


def _family(*names: str) -> Field:
    return replace(FIELDS["family"], choices={name: FAMILIES[name] for name in names})


def _method(**choices: str) -> Field:
    return Field("method", "choice", Note("Method"), choices=choices)


_KIND, _COLUMNS = Note("Survival, grades and other outcomes"), Note("More about the columns")
_MORE, _MODEL_AND_TABLE = Note("Other options"), ("model", "table")
_RENAMED = replace(
    FIELDS["outcome"], required=False, help=Note("Only if it has another name in this table.")
)
_MARKERS = replace(FIELDS["predictors"], label=Note("Markers to judge"), help="")
_EXPECTED = Field(
    "prevalence",
    "number",
    Note("Share of patients with the outcome"),
    FIELDS["threshold"].help,
    required=True,
)
_SHARES = _method(
    lmg=Note("LMG (Shapley values)"),
    dominance=Note("Dominance analysis"),
    pmvd=Note("PMVD"),
    information=Note("Shares of information"),
    criticality=Note("Criticality"),
    relative_weights=Note("Relative weights"),
)
UPDATES = _method(
    none=Note("Change nothing"),
    intercept=Note("Correct the average risk"),
    recalibration=Note("Correct the average and the slope"),
    refit=Note("Refit the coefficients"),
)
_SAMPLERS = _method(smoteenn="SMOTE-ENN", smote="SMOTE", enn="ENN")

READING = _fields(
    "sheet header_row encoding separator decimal censored missing not_missing accept numeric",
    "recode valid convert fill counts join_rows short_rows",
)
# The keys are the commands, but for the calculator, which the command line writes with a study.
GOALS = {
    "study": Goal(
        Note("Build a prediction model"),
        Note("A readable equation and nomogram, honestly validated, with a report to submit."),
        _fields("outcome event predictors holdout models"),
        (
            Fold(_KIND, _fields("family order time horizon")),
            Fold(
                Note("Validation cohorts and folds"),
                _fields("cohort validate_on for_cohort split_by folds repeats"),
            ),
            Fold(Note("Cut-offs"), _fields("threshold sensitivity specificity prevalence")),
            Fold(Note("Comparisons and subgroups"), _fields("compare base subgroup")),
            Fold(Note("More about the model"), _fields("keep size lambda_rule groups")),
            Fold(_COLUMNS, _fields("categorical use_blanks patient_id")),
            Fold(_MORE, _fields("lang bootstraps seed n_jobs importance")),
        ),
    ),
    "regress": Goal(
        Note("Find risk factors"),
        Note("Logistic, linear or Cox regression on variables that you chose in advance."),
        _fields("outcome event predictors"),
        (
            Fold(_KIND, _fields("family order time")),
            Fold(Note("Terms and their effects"), _fields("reference per units formula")),
            Fold(_COLUMNS, _fields("categorical patient_id strata")),
            Fold(Note("Missing values"), _fields("imputations complete_cases")),
            Fold(_MORE, _fields("lang intervals level seed n_jobs firth univariable")),
        ),
    ),
    "markers": Goal(
        Note("Judge single markers"),
        Note("Each marker's ROC curve, AUC and best cut-off, and comparisons between them."),
        _fields("outcome event", _MARKERS),
        (
            Fold(Note("Cut-offs"), _fields("cutoffs prevalence")),
            Fold(_COLUMNS, _fields("categorical patient_id")),
            Fold(_MORE, _fields("lang folds repeats seed")),
        ),
    ),
    "importance": Goal(
        Note("Rank the variables"),
        Note("How much each variable explains, even when the variables are correlated."),
        _fields("outcome event predictors"),
        (
            Fold(Note("Method"), _fields(_SHARES, _family("binomial", "gaussian"), "keep groups")),
            Fold(_COLUMNS, _fields("categorical patient_id weights impute")),
            Fold(_MORE, _fields("lang bootstrap level budget seed n_jobs")),
        ),
    ),
    "resample": Goal(
        Note("Balance the classes"),
        Note("A training table with synthetic patients added to the rarer class, by SMOTE-ENN."),
        _fields("outcome predictors"),
        (
            Fold(Note("Method"), _fields(_SAMPLERS, "smote_neighbours enn_neighbours")),
            Fold(_COLUMNS, _fields("categorical patient_id", _family("binomial", "multinomial"))),
            Fold(_MORE, _fields("lang seed n_jobs")),
        ),
        out_file="resampled.csv",
    ),
    "predict": Goal(
        Note("Predict for these patients"),
        Note("Add a saved model's prediction to each row."),
        _fields("saved"),
        (Fold(_MORE, _fields("model lang explain used_only")),),
        _MODEL_AND_TABLE,
        "predictions.csv",
    ),
    "validate": Goal(
        Note("Validate a saved model"),
        Note("How well it does, unchanged, in these patients, whose outcomes are known."),
        _fields("saved"),
        (
            Fold(_COLUMNS, _fields(_RENAMED, "time patient_id used_only")),
            Fold(Note("Comparisons and subgroups"), _fields("compare subgroup")),
            Fold(_MORE, _fields("model threshold prevalence lang")),
        ),
        _MODEL_AND_TABLE,
    ),
    "update": Goal(
        Note("Adapt a saved model"),
        Note("Recalibrate or refit it for these patients, as far as their outcomes justify."),
        _fields("saved"),
        (
            Fold(_COLUMNS, _fields(_RENAMED, "time patient_id")),
            Fold(_MORE, _fields(UPDATES, "model threshold prevalence seed lang")),
        ),
        _MODEL_AND_TABLE,
    ),
    "sample-size": Goal(
        Note("Work out a sample size"),
        Note("How many patients you need to develop a model, and to validate it."),
        _fields("terms", _EXPECTED, "auc"),
        (Fold(_MORE, _fields("r2 threshold lang")),),
        (),
    ),
    "calculator": Goal(Note("Predict for one patient"), inputs=("model",)),
}
