"""Each function changes a ward as real files differ, and returns the keywords that go with it.

In a keyword, "{age}" stands for that column's name, and "{folder}" for the study's folder.
"""

import numpy as np
import pandas as pd
from audit.ward import CHINESE, OLDEST, PRIVATE_TEXT


def chinese_names(ward):
    ward.names = CHINESE
    return {}


def layout(name, **keywords):
    def change(ward):
        ward.layout = name
        return keywords

    return change


def skewed(ward):
    """As a cost is. The seed decides whether some have none, and the rule for the scale."""
    amount, zeros = ward.truth["outcome"], ward.rng.choice([0, 0.12])
    cost = np.exp(7 + 1.2 * (amount - amount.mean()) / amount.std()).round(1)
    ward.add("outcome", cost.mask(cost.rank(pct=True) <= zeros, 0.0))
    return {"log_outcome": str(ward.rng.choice(["auto", "always", "never"], p=[0.7, 0.15, 0.15]))}


def reversed_in_smokers(ward):
    """Age and albumin then act the other way in smokers, which an equation should find."""
    truth = ward.truth
    for column, middle in {"age": 60, "albumin": 38}.items():
        is_turned = (truth["smoker"] == "yes") & (truth["age"] <= OLDEST)
        ward.add(column, truth[column].mask(is_turned, 2 * middle - truth[column]).round(1))
    return {}


def converted(column, rule, factor):
    def change(ward):
        ward.truth[column] = ward.truth[column] * factor
        return {"convert": [f"{{{column}}}={rule}"]}

    return change


def mixed_units(ward):
    ward.truth["creat"] = (ward.truth["creat"] * 88.4).round(6)  # as a laboratory would write it
    other = ward.some(0.7)
    ward.cells.loc[other, "creat"] = ward.truth.loc[other, "creat"]
    return {"convert": ["{creat}=x*88.4 if x<15"]}


def time_in_days(ward):
    ward.cells["months"] = ward.truth["months"] * 32
    return {"convert": ["{months}=x/32"]}


def wild_values(ward):
    """The range is in the converted unit, if there is one."""
    usual, wild = ward.truth["creat"].median(), ward.some(0.04)
    ward.truth.loc[wild, "creat"], ward.cells.loc[wild, "creat"] = np.nan, 5000.0
    return {"valid": [f"{{creat}}={usual / 5:.3g}..{usual * 5:.3g}"]}


def blank_if_no(ward):
    ward.cells.loc[ward.truth["smoker"] == "no", "packs"] = np.nan
    return {"fill": ["{packs}=0 if {smoker}=no"]}


def blank_if_usual(ward):
    usual = ward.truth["lesion"].isna() | (ward.truth["lesion"] == "flat")
    ward.truth.loc[usual, "lesion"] = "flat"
    ward.cells.loc[usual & ward.some(0.5), "lesion"] = np.nan
    return {"fill": ["{lesion}=flat"]}


def missing_code(ward):
    coded = ward.some(0.08)
    ward.truth.loc[coded, "sbp"], ward.cells.loc[coded, "sbp"] = np.nan, 999
    return {"missing": ["{sbp}=999"]}


def two_spellings(ward):
    ward.cells.loc[(ward.truth["lesion"] == "raised") & ward.some(0.4), "lesion"] = "elevated"
    return {"recode": ["{lesion}=elevated:raised"]}


def below_detection(ward):
    low = ward.truth["albumin"] < 33
    ward.truth.loc[low, "albumin"], ward.cells.loc[low, "albumin"] = 33.0, "<33"
    return {"censored": "limit"}


def _one_patient(ward):
    return ward.truth.index[(ward.part == "study") & ward.truth["outcome"].notna()][3]


def private_text(column, **keywords):
    """Without keywords, the study asks about the cell, and `Run` takes the answer it offers."""

    def change(ward):
        row = _one_patient(ward)
        ward.truth.loc[row, column], ward.cells.loc[row, column] = np.nan, PRIVATE_TEXT
        if column == "outcome" and ward.family == "ordinal":  # as its error says to
            return {"missing": [f"{{outcome}}={PRIVATE_TEXT}"]}
        return keywords

    return change


def private_level(ward):
    row = _one_patient(ward)
    ward.truth.loc[row, "lesion"] = ward.cells.loc[row, "lesion"] = PRIVATE_TEXT
    return {}


def coded_levels(ward):
    codes = ward.by_patient([1, 2, 3])
    ward.truth["packs"], ward.cells["packs"] = codes.astype(str), codes
    return {"categorical": ["{packs}"]}


def rival(direction, blanks):
    def change(ward):
        score = 20 + 2 * direction * (ward.signal + ward.rng.normal(0, 1.2, len(ward.signal)))
        ward.add("rival", score.round().mask(ward.some(blanks)))
        return {"compare": ["{rival}"]}

    return change


def sites(ward):
    ward.add("site", ward.by_patient(["north", "south"]))
    return {"split_by": "{site}"}


def second_file(ward):
    ward.has_second_file, ward.cohorts = True, {"elsewhere": ward.part == "apart"}
    return {"validate_on": ["{folder}/elsewhere.csv"]}


def second_file_of_its_own_kind(ward):
    """`Run` writes this workbook: its second sheet has the cohort, with ages in months."""
    answers = ["elsewhere: sheet 2024", "elsewhere: convert {age}=x/12"]
    return {"validate_on": ["{folder}/elsewhere.xlsx"], "for_cohort": answers}


def cohort_by_level(ward):
    ward.add("source", np.where(ward.part == "apart", "clinic", "wards"))
    ward.cohorts = {"{source}=clinic": ward.part == "apart"}
    return {"validate_on": list(ward.cohorts)}


def cohorts_by_year(*firsts):
    def change(ward):
        early, late = ward.by_patient([2017, 2018, 2019]), ward.by_patient([2020, 2021, 2022, 2022])
        ward.add("year", np.where(ward.part == "apart", late, early))
        ward.cohorts = {f"{{year}}>={first}": ward.truth["year"] >= first for first in firsts}
        return {"validate_on": list(ward.cohorts)}

    return change


def other_deaths(ward):
    """Most of those who leave early, in fact, die of something else."""
    died = (ward.truth["outcome"] == "no") & ward.some(0.4)
    ward.truth.loc[died, "outcome"] = ward.cells.loc[died, "outcome"] = "other"
    ward.competes = True
    return {"competing": ["other"]}


def criterion(ward):
    """It is in the converted unit, if there is one, and a blank does not meet it."""
    most = float(f"{ward.truth['creat'].quantile(0.92):.3g}") * 1.0001
    ward.truth["eligible"] = ward.truth["creat"] <= most
    return {"where": [f"{{creat}}<={most:.8g}"]}


def ratio(ward):
    """Both sources may have blanks, and one may be converted."""
    ward.truth["ratio"] = (ward.truth["albumin"] / ward.truth["creat"]).round(11)
    return {"derive": ["{ratio}={albumin}/{creat}"]}


def time_from_dates(ward):
    """The follow-up is derived, so neither date may be a predictor."""
    ward.truth["months"] = (2 * ward.truth["months"]).round()
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(ward.by_patient(range(900)), "D")
    end = start + pd.to_timedelta(30 * ward.truth["months"].to_numpy(), "D")
    ward.truth["months"] /= 2
    ward.cells = ward.cells.drop(columns="months").assign(
        seen=start.strftime("%Y-%m-%d"), left=end.strftime("%Y%m%d")
    )
    return {"derive": ["{months}=days(seen, left)/60"]}


def other_header(ward):
    ward.headers = {"smoker": "Q7"}
    return {"rename": ["Q7={smoker}"]}


def authors_names(ward):
    """`Run` writes the sheet. It also makes another level the reference."""
    ward.labels = {"albumin": "Serum albumin <fasting>", "smoker": "Ever smoked"}
    return {"labels": "{folder}/names.csv"}


def weighted(ward):
    """Whole numbers, so that a reference can repeat the rows instead."""
    ward.add("weight", ward.by_patient([1, 2, 3]))
    return {"weights": "{weight}"}


def surveyed(ward):
    ward.add("cluster", ward.by_patient(range(1, 13)))
    return weighted(ward) | {"psu": "{cluster}", "survey_strata": sites(ward)["split_by"]}


def stratified(ward):
    return {"strata": sites(ward)["split_by"]}


def late_entry(ward):
    """No entry is at the time of an event, where packages differ."""
    share = ward.rng.uniform(0, 0.6, len(ward.truth))
    ward.add("entered", np.floor(ward.truth["months"] * share) + 0.25)
    return {"entry": "{entered}"}
