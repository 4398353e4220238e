"""Every option that the audit varies. A new one joins by a line in OPTIONS.

A value is the study's keywords, or a function from the ward to them; see `spoiling`. `only` says
which values of earlier options it can go with. The first value of an option must suit any case.
"""

from typing import NamedTuple

from audit import spoiling
from audit.ward import CLASSES, HORIZON, PREDICTORS

PLAIN = {"gaussian": "linear", "cox": "cox"}  # and otherwise logistic
PENALISED = ("lasso", "mcp", "scad", "group_lasso", "group_mcp", "group_scad", "composite_mcp")


class Limited(NamedTuple):
    value: object
    needs: dict[str, tuple[str, ...]]


def only(value, **needs):
    return Limited(value, {option: tuple(labels.split()) for option, labels in needs.items()})


def switch(value):
    return {"no": {}, "yes": value}


def one_of(*lists):
    """The seed picks one of these lists of models. PLAIN is the family's plain regression."""

    def pick(ward):
        plain = "fine_gray" if ward.competes else PLAIN.get(ward.family, "logistic")
        return {"models": ward.rng.choice(lists).replace("PLAIN", plain).split(",")}

    return pick


def specified(ward):
    return one_of("PLAIN")(ward) | {"predictors": [f"{{{name}}}" for name in PREDICTORS]}


def survival(ward):
    horizons = [HORIZON, 12][: ward.rng.integers(1, 3)]
    return {"event": "yes", "time": "{months}", "horizon": horizons}


EVENTS = "binomial cox"
NOT_SURVIVAL = "binomial gaussian ordinal multinomial"
CHOOSING = "bayes default score penalised blend trees several papers"
QUICK = "bayes score plain penalised selected"
RANKED = "binomial cox ordinal gaussian"

OPTIONS = {
    "family": {
        "binomial": {"event": "yes"},
        "gaussian": {"family": "gaussian"},
        "ordinal": {"order": CLASSES["ordinal"]},
        "multinomial": {"family": "multinomial"},
        "cox": survival,
    },
    "competing": switch(only(spoiling.other_deaths, family="cox")),
    "skew": {
        "usual": {},
        "none": only({}, family="gaussian"),  # so that both scales meet every other option
        "strong": only(spoiling.skewed, family="gaussian"),
    },
    "models": {
        "bayes": one_of("short", "full"),
        "default": {},
        "score": only(one_of("score"), family="binomial cox ordinal"),
        "plain": one_of("PLAIN"),
        "specified": specified,
        "penalised": one_of(*PENALISED, "group_bridge", "additive"),
        "blend": one_of("group_mcp+group_bridge", "lasso+PLAIN", "short+lasso"),
        "trees": one_of("forest", "catboost", "xgboost", "tree", "neural"),
        "several": one_of(
            *("lasso,short", "PLAIN,full,mcp", "lasso,additive,combination"),
            *("PLAIN,tree,svm", "knn,lasso,xgboost"),
        ),
        "selected": {},
        "papers": only(
            one_of(
                *("discriminant", "hybrid_logistic", "hybrid_discriminant"),
                *("smoteenn_lasso", "smoteenn_logistic", "smoteenn_catboost"),
            ),
            family="binomial",
        ),
    },
    "interaction": switch(only(spoiling.reversed_in_smokers, models="bayes default blend")),
    "select": {
        "no": only({}, models=f"{CHOOSING} plain specified"),
        "lasso": only({"select": "lasso"}, models="selected several"),
        "univariable": only({"select": "univariable", "select_p": 0.1}, models="selected trees"),
        "stepwise": only({"select": "stepwise"}, models="selected"),
    },
    "optimism": switch(only({"optimism": 3}, models=f"{QUICK} trees")),
    # The costly check that a case gets, beside those that all get.
    "probe": {name: {} for name in ("later", "plan", "files", "order", "unseen")},
    "cohort": {
        "none": {},
        "file": spoiling.second_file,
        "level": spoiling.cohort_by_level,
        "cut-off": spoiling.cohorts_by_year(2020),
        "overlapping": spoiling.cohorts_by_year(2020, 2021),
    },
    "for_cohort": switch(only(spoiling.second_file_of_its_own_kind, cohort="file")),
    "holdout": switch({"holdout": 0.3}),
    "folds": {
        "once": {"folds": 2, "repeats": 1},
        "repeated": only({"folds": 2, "repeats": 2}, models=f"{QUICK} several"),
        "usual repeats": only({"folds": 2}, models="bayes default plain"),
        "sites": spoiling.sites,
    },
    "patients": {
        "single": {},
        "repeated": only({}, family=NOT_SURVIVAL),
        "named": only({"patient_id": "{record}"}, family=NOT_SURVIVAL),
    },
    "threshold": {
        "usual": {},
        "given": only({"threshold": 0.3}, family=EVENTS),
        "sensitivity": only({"sensitivity": 0.85}, family=EVENTS),
        "both": only({"sensitivity": 0.9, "specificity": 0.9}, family=EVENTS),
    },
    "prevalence": switch(only({"prevalence": 0.15}, family="binomial")),
    "compare": {
        "no": {},
        "with blanks": only(spoiling.rival(+1, blanks=0.2), family=RANKED),
        "low in disease": only(spoiling.rival(-1, blanks=0.0), family=RANKED),
    },
    "base": switch({"base": ["{age}", "{smoker}"]}),
    "keep": switch({"keep": ["{sbp}"]}),
    "size": switch(only({"size": 4}, models="default score")),
    "groups": switch(only({"groups": "{folder}/groups.csv"}, select="no")),
    "subgroup": switch({"subgroup": ["{smoker}"]}),
    "lambda_rule": switch(only({"lambda_rule": "1se"}, models="default penalised blend several")),
    "blending": {
        "usual": {},
        "weighting": only({"weighting": "equal"}, family="binomial", models="default blend"),
        "scale": only({"scale": "probability"}, family="binomial", models="default blend"),
    },
    "use_blanks": switch(only({"use_blanks": ["{albumin}"]}, models=CHOOSING)),
    "bootstraps": {
        "none": {"bootstraps": 0},
        "some": only({"bootstraps": 2}, models=f"{QUICK} default specified"),
    },
    "importance": {"no": {"importance": False}, "yes": {}},
    "lang": {"en": {}, "zh": {"lang": "zh"}},
    "style": switch({"style": "grey"}),
    "labels": switch(spoiling.authors_names),
    "rename": switch(spoiling.other_header),
    "seed": switch({"seed": 7}),
    "names": {"english": {}, "chinese": spoiling.chinese_names},
    "layout": {
        "csv": {},
        "european": spoiling.layout("european", encoding="gbk", separator=";", decimal=","),
        "xlsx": spoiling.layout("xlsx"),
        "sheets": spoiling.layout("sheets", sheet="2024"),
    },
    "convert": {
        "no": {},
        "all": spoiling.converted("creat", "x*88.4", 88.4),
        "slight": spoiling.converted("creat", "x*1.3", 1.3),
        "mixed": spoiling.mixed_units,
        "time": only(spoiling.time_in_days, family="cox"),
        "outcome": only(spoiling.converted("outcome", "x*2.5", 2.5), family="gaussian"),
    },
    "valid": switch(spoiling.wild_values),
    "fill": {"no": {}, "usual": spoiling.blank_if_usual, "conditional": spoiling.blank_if_no},
    "missing": switch(spoiling.missing_code),
    "recode": switch(spoiling.two_spellings),
    "censored": switch(spoiling.below_detection),
    "text": {
        "none": {},
        "asked": spoiling.private_text("sbp"),
        "numeric": spoiling.private_text("sbp", numeric=["{sbp}"]),
        "outcome": spoiling.private_text("outcome"),
        # If a holdout has this label it is unknown there, which no cell can say under `usual`.
        "level": only(spoiling.private_level, fill="no conditional"),
    },
    "columns": {
        "all": {},
        "categorical": only(spoiling.coded_levels, fill="no usual"),
        "exclude": only({"exclude": ["{packs}"]}, fill="no usual", models="bayes default trees"),
    },
    "derive": {
        "no": {},
        "ratio": only(spoiling.ratio, models=f"{CHOOSING} plain selected"),
        "dates": only(spoiling.time_from_dates, family="cox", convert="no all slight mixed"),
    },
    "where": switch(spoiling.criterion),
}

# Those that act on the table, or on the look of the report, and so suit every command.
COMMON = {
    name: OPTIONS[name]
    for name in (
        *("lang", "style", "labels", "rename", "seed", "names", "layout", "convert", "valid"),
        *("fill", "missing", "recode", "censored", "text", "derive", "where"),
    )
}

# The quick set has these values as seldom as it can, and later seeds draw them less often.
COSTLY = {("models", "default"), ("models", "trees"), ("models", "several"), ("probe", "files")}

# Keywords that no value above gives, each with the reason. Only some commands have workers.
EXCUSED_WORKERS = {
    "n_jobs": "It changes no figure, as the tests of workers and of the cluster check.",
}
EXCUSED = {
    "accept": "It only silences a question, and a case that raises one fails.",
    "not_missing": "It acts on the file's text before any other option, as `missing` does.",
    "header_row": "It acts on the file's layout before any other option, as `sheet` does.",
    "short_rows": "It acts on the file's layout before any other option, as `sheet` does.",
    "counts": "A row is then not a patient, so it cannot be matched with the written predictions.",
    "one_row_per": "It makes one row of several, as `join_rows` does.",
    "imputed": "It makes one row of several, as `join_rows` does.",
    "join_rows": "A row is then not a patient, so it cannot be matched with the predictions.",
}
