"""A regression's Table 1, under its design."""

from diagnostat.regression.result import Regression
from diagnostat.tables.characteristics import Characteristics, by_outcome, outcome_groups
from diagnostat.tables.survey_characteristics import by_weighted_group


def describe(result: Regression, most: int) -> Characteristics:
    """Of the first `most` variables. A patient with intervals has the first one's values."""
    rows, y, outcome = result.subjects.first_rows, result.subjects.y, result.outcome
    variables, values = result.cohort.variables[:most], result.cohort.values[rows, :most]
    if survey := result.response.survey:
        groups, tests = outcome_groups(outcome, y), not result.facts.has_time
        return by_weighted_group(variables, values, *groups, survey.of_rows(rows), tests)
    independent = result.patients == result.rows and not result.sets
    return by_outcome(variables, values, outcome, y, independent)
