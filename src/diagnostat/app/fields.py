"""The form's fields: a label and a kind of control for each of the library's keywords.

Whether a value is allowed is for the library to say.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from diagnostat.app.model_choices import MODELS
from diagnostat.messages import LANGUAGES, Note, translate


@dataclass(frozen=True)
class Field:
    """`kind` is column, columns, predictors, event, choice, models, split, tick, untick, number,
    count, numbers, text, lines, pairs, file or model."""

    keyword: str
    kind: str
    label: str
    help: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    required: bool = False


FAMILIES = {
    "binomial": Note("Yes or no"),
    "gaussian": Note("An amount"),
    "multinomial": Note("One of several diagnoses"),
    "ordinal": Note("A grade"),
    "cox": Note("The time to an event"),
}
_CENSORED = {
    "limit": Note("As the limit"),
    "half": Note("As half the limit"),
    "missing": Note("As missing"),
}
_SHARE, _EACH_LINE = Note("Between 0 and 1, such as 0.2."), Note("One on each line.")

# fmt: off
FIELDS = {each.keyword: each for each in (
    Field("outcome", "column", Note("Outcome"), Note("The column that you want to predict."),
          required=True),
    Field("event", "event", Note("Label of a case"),
          Note("The value that means that the patient has the outcome.")),
    Field("predictors", "predictors", Note("Predictors"),
          Note("Keep only what is known at the time of the prediction.")),
    Field("family", "choice", Note("Kind of outcome"), choices=FAMILIES),
    Field("order", "lines", Note("Order of the grades"), Note("One on each line, lowest first.")),
    Field("time", "column", Note("Follow-up time"), Note("Only for a survival outcome.")),
    Field("horizon", "numbers", Note("Time to give risks for"),
          Note("In the units of the follow-up time, such as 12, 36, 60.")),
    Field("categorical", "columns", Note("Numbers that are codes for categories")),
    Field("patient_id", "column", Note("Patient identifier"),
          Note("If a patient can have several rows.")),
    Field("strata", "column", Note("Matched set"), Note("For a matched case-control study.")),
    Field("weights", "column", Note("Sample weights")),
    Field("groups", "file", Note("Groups of variables"),
          Note("A file with two columns, named column and group.")),
    Field("keep", "columns", Note("Variables always kept")),
    Field("base", "columns", Note("Variables of a base model"),
          Note("The report shows what the other predictors add to these.")),
    Field("compare", "columns", Note("Existing scores to compare with"),
          Note("Each score's direction is found from the data, and stated in the report.")),
    Field("subgroup", "columns", Note("Subgroups to report")),
    Field("use_blanks", "columns", Note("Variables for which a blank is itself evidence"),
          Note("Other blanks are filled in. Tick one only if it will be left blank for the same "
               "reasons wherever the model is used.")),
    Field("models", "models", Note("Final model"),
          Note("The one that is saved, validated and reported. Plain regression and the default "
               "are shown beside it."),
          {name: each.title for name, each in MODELS.items()}),
    Field("size", "count", Note("Variables in the short equation")),
    Field("lambda_rule", "choice", Note("Choice of penalty"), choices={
        "min": Note("Least error"), "1se": Note("Within one standard error")}),
    Field("threshold", "number", Note("Risk that counts as positive"), _SHARE),
    Field("sensitivity", "number", Note("Sensitivity to reach"), Note("To rule out, such as 0.9.")),
    Field("specificity", "number", Note("Specificity to reach"), Note("To rule in, such as 0.9.")),
    Field("prevalence", "number", Note("Prevalence in the population"),
          Note("Only for a case-control sample. Between 0 and 1.")),
    Field("cohort", "file", Note("Validation cohort in another file or sheet"),
          Note("For other sheets of your table's workbook, open that same workbook here.")),
    Field("for_cohort", "lines", Note("Options for one validation cohort"),
          Note("One on each line, after the name of the cohort's file, such as "
               "east: convert creat=x*88.4.")),
    Field("validate_on", "lines", Note("Validation cohort in this table"),
          Note("One on each line, such as centre=B or year>=2022.")),
    Field("split_by", "column", Note("Hold out one centre or year at a time")),
    Field("holdout", "split", Note("How to validate"),
          Note("A split builds the model on the larger set, and validates it on the smaller. "
               "Cross-validation wastes no patient, so it is more precise.")),
    Field("folds", "count", Note("Cross-validation folds")),
    Field("repeats", "count", Note("Repeats of the folds")),
    Field("bootstraps", "count", Note("Refits to show stability")),
    Field("importance", "untick", Note("Show each variable's importance")),
    Field("formula", "text", Note("Model formula"),
          Note("In place of the predictors, such as age * sex + log(crp) + spline(bmi).")),
    Field("reference", "pairs", Note("Reference levels"),
          Note("One on each line, such as sex=female.")),
    Field("per", "pairs", Note("Step for each effect"),
          Note("One on each line, such as age=10 or crp=sd.")),
    Field("units", "pairs", Note("Units of measurement"),
          Note("One on each line, such as age=years.")),
    Field("complete_cases", "tick", Note("Leave out rows with blanks")),
    Field("impute", "tick", Note("Fill in blanks, and keep their rows")),
    Field("imputations", "count", Note("Number of imputations")),
    Field("intervals", "choice", Note("Kind of confidence interval"), choices={
        "wald": Note("Wald"), "profile": Note("Profile likelihood")}),
    Field("level", "number", Note("Confidence level"), Note("0.95 unless you give another.")),
    Field("firth", "tick", Note("Always use Firth's method")),
    Field("univariable", "untick", Note("Also fit each variable alone")),
    Field("bootstrap", "count", Note("Bootstrap samples")),
    Field("budget", "number", Note("Seconds of work to allow")),
    Field("cutoffs", "lines", Note("Your own cut-offs"),
          Note("One on each line, such as crp>=10 or albumin<3.5.")),
    Field("smote_neighbours", "count", Note("Neighbours for SMOTE")),
    Field("enn_neighbours", "count", Note("Neighbours for ENN")),
    Field("saved", "model", Note("Saved model"), Note("The model.zip that a study wrote.")),
    Field("model", "text", Note("Name of one of its models"),
          Note("Such as score or full. Blank means the recommended one.")),
    Field("used_only", "tick", Note("Read only the columns that the model uses")),
    Field("explain", "tick", Note("Add each variable's contribution")),
    Field("terms", "count", Note("Number of candidate terms"),
          Note("One for each measurement, and one for each category but the first."),
          required=True),
    Field("auc", "number", Note("AUC that you expect"), Note("From earlier work, such as 0.8.")),
    Field("r2", "number", Note("Cox-Snell R² that you expect"), Note("In place of the AUC.")),
    Field("seed", "count", Note("Random seed")),
    Field("n_jobs", "count", Note("Processor cores to use")),
    Field("lang", "choice", Note("Language of the report"),
          choices={"en": "English", "zh": "中文"}, required=True),
    Field("sheet", "text", Note("Sheet"), Note("Its name or number, in a workbook.")),
    Field("header_row", "count", Note("Row of column names"), Note("0 if there is none.")),
    Field("encoding", "text", Note("Text encoding"), Note("Such as utf-8, gbk or big5.")),
    Field("separator", "text", Note("Field separator"), Note("One character, or tab.")),
    Field("decimal", "choice", Note("Decimal mark"), choices={".": "1.5", ",": "1,5"}),
    Field("censored", "choice", Note("Reading of a cell like <0.5"), choices=_CENSORED),
    Field("missing", "lines", Note("More marks for a missing value"),
          Note("One on each line, such as 999 or age=999.")),
    Field("not_missing", "lines", Note("Marks to keep as values"), _EACH_LINE),
    Field("accept", "lines", Note("Columns that are right as they are"), _EACH_LINE),
    Field("numeric", "lines", Note("Columns of numbers with stray text"), _EACH_LINE),
    Field("recode", "lines", Note("Values to read as others"),
          Note("One on each line, such as protein=trace:1.")),
    Field("valid", "lines", Note("Valid ranges"),
          Note("One on each line, such as height=100..230.")),
    Field("convert", "lines", Note("Units to convert"),
          Note("One on each line, such as temp=(x-32)/1.8 if x>60.")),
    Field("fill", "lines", Note("What a blank means"),
          Note("One on each line, such as packs=0 if smoker=no.")),
    Field("counts", "text", Note("Column of patient counts")),
    Field("join_rows", "text", Note("Identifier whose rows to join")),
    Field("short_rows", "tick", Note("Fill rows that end early with blanks")),
)}
# fmt: on
_SAME_AS = {"exclude": "predictors", "random_state": "seed", "sample_weight": "weights"}


def spelling(lang: str) -> Callable[[str], str]:
    """Writes a keyword in the library's sentences as the label of its field."""

    def spell(keyword: str) -> str:
        known = FIELDS.get(_SAME_AS.get(keyword, keyword))
        label = known.label if known else Note("Method") if keyword == "method" else keyword
        return translate(Note("“{label}”", label=label), lang)

    return spell


def in_each_language(note: str) -> dict[str, str]:
    """To keep with a run, since the user may switch languages at any time."""
    return {lang: str(translate(note, lang, spelling(lang))) for lang in LANGUAGES}
