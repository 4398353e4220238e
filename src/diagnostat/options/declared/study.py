"""The options of a study, and of the commands that serve its saved model."""

from dataclasses import replace

from diagnostat.messages import Note
from diagnostat.options import kinds
from diagnostat.options.option import Option, Topic

# fmt: off
_RULES = {"min": Note("Least error"), "1se": Note("Within one standard error")}
_WEIGHTINGS = {
    "log_loss": Note("Least log loss"), "squared_error": Note("Least squared error"),
    "absolute_error": Note("Least absolute error"), "equal": Note("Equal weights"),
    "inverse_variance": Note("Inverse variance"),
    "recursive_equal": Note("Recursive equal weights"),
}
_SCALES = {"logit": Note("The log odds"), "probability": Note("The risks")}
SELECTIONS = {
    "lasso": Note("By the lasso"), "univariable": Note("By univariable P values"),
    "stepwise": Note("Stepwise, by AIC"),
}
UPDATES = {
    "none": Note("Change nothing"), "intercept": Note("Correct the average risk"),
    "recalibration": Note("Correct the average and the slope"),
    "refit": Note("Refit the coefficients"),
}
_BY_SIZE = Note("By default it follows the table's size.")

OPTIONS = (
    Option("holdout", "study", Topic.MAIN, replace(kinds.SHARE, control="split"),
           "Share of patients to set aside at random, as a validation cohort", examples=("0.3",)),
    Option("models", "study", Topic.MAIN, replace(kinds.entries(), control="models"), "Models",
           "One name is the final model. Among several, the training rows choose."),
    Option("validate_on", "study", Topic.VALIDATION, kinds.COHORTS, "A validation cohort",
           "It is a file, or a condition on this table's rows.",
           examples=(Note("centre=B"), Note("year>=2022")), is_repeatable=True),
    Option("for_cohort", "study", Topic.VALIDATION,
           replace(kinds.entries("TEXT"), has_commas=False),
           Note("Options for one validation cohort"),
           Note("Each comes after the name of the cohort's file."),
           examples=(Note("east: convert creat=x*88.4"),), is_repeatable=True),
    Option("split_by", "study", Topic.VALIDATION, kinds.COLUMN,
           Note("Hold out one centre or year at a time"), is_role=True),
    Option("folds", "study", Topic.VALIDATION, kinds.FOLDS, Note("Cross-validation folds"),
           _BY_SIZE),
    Option("repeats", "study", Topic.VALIDATION, kinds.count(1), Note("Repeats of the folds"),
           _BY_SIZE),
    Option("optimism", "study", Topic.VALIDATION, kinds.count(0),
           Note("Bootstrap samples to correct for optimism"),
           Note("Each repeats the whole procedure, with any selection."), examples=("500",)),
    Option("threshold", "study", Topic.CUTOFFS, kinds.SHARE, Note("Risk that counts as positive"),
           Note("Between 0 and 1. By default it is the prevalence."), needs="threshold"),
    Option("threshold", "validate update", Topic.CUTOFFS, kinds.SHARE,
           Note("Risk that counts as positive"),
           Note("Between 0 and 1. By default the saved model sets it."), needs="threshold"),
    Option("sensitivity", "study", Topic.CUTOFFS, kinds.TARGET, Note("Sensitivity to reach"),
           Note("To rule out, such as 0.9."), needs="threshold"),
    Option("specificity", "study", Topic.CUTOFFS, kinds.TARGET, Note("Specificity to reach"),
           Note("To rule in, such as 0.9."), needs="threshold"),
    Option("prevalence", "study markers validate update", Topic.CUTOFFS, kinds.SHARE,
           Note("Prevalence in the population"),
           Note("Only for a case-control sample. Between 0 and 1."), needs="prevalence"),
    Option("compare", "study validate", Topic.COMPARISONS, kinds.COLUMNS,
           Note("Existing scores to compare with"),
           Note("Each score's direction is found from the data, and stated in the report."),
           needs="compare", is_role=True),
    Option("base", "study", Topic.COMPARISONS, kinds.COLUMNS, Note("Variables of a base model"),
           Note("The report shows what the other predictors add to these.")),
    Option("subgroup", "study validate", Topic.COMPARISONS, kinds.COLUMNS,
           Note("Subgroups to report")),
    Option("select", "study", Topic.MODEL, kinds.one_of(Note("selection method"), SELECTIONS),
           Note("Select the variables first"),
           Note("Plain regression, or the models that you name, then use only those.")),
    Option("select_p", "study", Topic.MODEL, kinds.SHARE,
           Note("P value for univariable selection"),
           Note("A variable enters if its P value is below this. By default it is 0.05.")),
    Option("size", "study", Topic.MODEL, kinds.count(1), Note("Variables in the short equation"),
           Note("The points score has as many items.")),
    Option("lambda_rule", "study", Topic.MODEL, kinds.one_of(Note("rule"), _RULES),
           Note("Choice of penalty"), default="min"),
    Option("weighting", "study", Topic.MODEL, kinds.one_of(Note("weighting"), _WEIGHTINGS),
           Note("Weights of combined models"), default="log_loss", needs="weighting"),
    Option("scale", "study", Topic.MODEL, kinds.one_of(Note("scale"), _SCALES),
           Note("What combined models average"), default="logit", needs="weighting"),
    Option("bootstraps", "study", Topic.OTHER, kinds.count(0), Note("Refits to show stability"),
           _BY_SIZE),
    Option("importance", "study", Topic.OTHER, kinds.SWITCH,
           Note("Show each variable's importance"), default=True),

    Option("method", "update", Topic.OTHER, kinds.one_of(Note("method"), UPDATES), Note("Method"),
           Note("By default the model changes only as far as the new patients justify.")),
    Option("model", "predict validate update", Topic.OTHER, replace(kinds.NAME, control="held"),
           Note("Name of one of its models"),
           Note("Such as score or full. By default it is the final model.")),
    Option("used_only", "predict validate", Topic.OTHER, kinds.SWITCH,
           Note("Read only the columns that the model uses"), default=False),
    Option("explain", "predict", Topic.OTHER, kinds.SWITCH,
           Note("Add each variable's contribution"), default=False),
    Option("waterfall", "predict", Topic.OTHER, replace(kinds.entries("1,2"), control="numbers"),
           Note("Rows whose contributions to draw"),
           Note("By default, `explain` draws all of them if there are ten or fewer.")),
)
