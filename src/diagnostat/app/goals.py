"""What the user can ask for, in plain words, and the fields that each goal shows or folds away."""

from dataclasses import dataclass, replace

from diagnostat.app.paper_kinds import PaperKind
from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.declared import OPTIONS
from diagnostat.options.option import Option, Topic

_NOT_FOLDED = (Topic.MAIN, Topic.READING, Topic.ANSWERS, Topic.IMPLIED, Topic.COMMAND)
_PLACES = {"predictors": -1, "models": 1, "columns": 2}  # lists take a whole line
_MODEL_AND_TABLE = ("model", "table")
# fmt: off
# What a command takes as a path, a page has to upload.
_UPLOADS = (
    Option("saved", "predict validate update", Topic.MAIN, replace(kinds.PATH, control="model"),
           Note("Saved model")),
    Option("cohort", "study", Topic.VALIDATION, kinds.PATH,
           Note("Validation cohort in another file or sheet"),
           Note("For other sheets of your table's workbook, open that same workbook here.")),
)
# The labels and help of the controls that offer something else than the option's bare value.
_REWORDED = {
    "holdout": (Note("How to validate"), Note(
        "A split builds the model on the larger set, and validates it on the smaller. "
        "Cross-validation wastes no patient, so it is more precise.")),
    "models": (Note("Final model"), Note(
        "The one that is saved, validated and reported. Plain regression and the default are shown "
        "beside it.")),
    "model": (Note("Which of its models"), ""),
    "validate_on": (Note("Validation cohort in this table"), ""),
}
# fmt: on


def _reworded(field: Option) -> Option:
    label, text = _REWORDED.get(field.keyword, (field.label, field.help))
    return replace(field, label=label, help=text)


FIELDS = tuple(map(_reworded, (*_UPLOADS, *OPTIONS)))


def _fields(command: str, *topics: Topic) -> list[Option]:
    """Ticks come last, since each takes a whole line."""
    own = (each for each in FIELDS if each.topic in topics and command in each.commands.split())
    return sorted(own, key=lambda each: each.kind.control == "tick")


@dataclass(frozen=True)
class Goal:
    command: str
    title: str
    about: str = ""
    inputs: tuple[str, ...] = ("table",)  # the command's arguments
    out_file: str | None = None  # what `--out` names, if that is not a folder
    paper: PaperKind | None = None

    @property
    def shown(self) -> list[Option]:
        """A paper's own options stand among them, after the outcome's if they describe it."""
        main, paper = _fields(self.command, Topic.MAIN), self.paper
        if paper is None:
            return main
        every = {each.keyword: each for each in _fields(self.command, *Topic)}
        own = [replace(every[key], is_required=key in paper.required) for key in paper.shown]
        at = 1 + [each.keyword for each in main].index("event")
        about_outcome = [each for each in own if each.topic is Topic.KIND]
        rest = [*main[at:], *(each for each in own if each not in about_outcome)]
        rest.sort(key=lambda each: _PLACES.get(each.kind.control, 0))
        return [*main[:at], *about_outcome, *rest]

    @property
    def folds(self) -> dict[str, list[Option]]:
        """By title."""
        folded = (topic for topic in Topic if topic not in _NOT_FOLDED)
        shown = self.paper.shown if self.paper else ()
        folds = {
            topic.value: [e for e in _fields(self.command, topic) if e.keyword not in shown]
            for topic in folded
        }
        return {title: fields for title, fields in folds.items() if fields}

    @property
    def fields(self) -> list[Option]:
        return [*self.shown, *(each for fold in self.folds.values() for each in fold)]


READING = _fields("inspect", Topic.READING, Topic.ANSWERS)
SHAPING = ("where", "derive")  # of those, the ones that are not folded away
# fmt: off
GOALS = {each.command: each for each in (
    Goal("study", Note("Build a prediction model"),
         Note("A readable equation and nomogram, honestly validated, with a report to submit.")),
    Goal("regress", Note("Find risk factors"),
         Note("Logistic, linear or Cox regression on variables that you chose in advance.")),
    Goal("markers", Note("Judge markers and tests"),
         Note("Each marker's ROC curve, AUC and best cut-off, and comparisons between them.")),
    Goal("importance", Note("Rank the variables"),
         Note("How much each variable explains, even when the variables are correlated.")),
    Goal("resample", Note("Balance the classes"),
         Note("A training table with synthetic patients added to the rarer class, by SMOTE-ENN."),
         out_file="resampled.csv"),
    Goal("predict", Note("Predict for these patients"),
         Note("Add a saved model's prediction to each row."), _MODEL_AND_TABLE, "predictions.csv"),
    Goal("validate", Note("Validate a saved model"),
         Note("How well it does, unchanged, in these patients, whose outcomes are known."),
         _MODEL_AND_TABLE),
    Goal("update", Note("Adapt a saved model"),
         Note("Recalibrate or refit it for these patients, as far as their outcomes justify."),
         _MODEL_AND_TABLE),
    Goal("sample-size", Note("Work out a sample size"),
         Note("How many patients you need to develop a model, and to validate it."), ()),
    # This is no command: the command line writes the calculator with a study.
    Goal("calculator", Note("Predict for one patient"), inputs=("model",)),
)}
