"""A regression's Table 1, under its design. A patient with intervals has the first one's values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diagnostat.regression.result import Regression
from diagnostat.tables.characteristics import Characteristics, by_group, outcome_groups
from diagnostat.tables.survey_characteristics import by_weighted_group


def describe(result: Regression, most: int) -> Characteristics:
    """The first `most` variables, by outcome. Tests of survival would ignore censoring."""
    groups, labels = outcome_groups(result.outcome, result.subjects.y)
    rows, tests = result.subjects.first_rows, not result.facts.has_time
    return _described(result, most, rows, groups, labels, tests)


def describe_by_exposure(result: Regression, most: int) -> Characteristics:
    """In those whose exposure was recorded."""
    assert result.exposure is not None
    factor, rows = result.exposure.groups, result.subjects.first_rows
    rows = rows[~np.isnan(result.cohort.values[rows, factor.position])]
    cells = result.cohort.values[rows, factor.position]
    described = _described(result, most, rows, factor.codes(cells), factor.levels, True)
    own, *others = described.rows
    return replace(described, rows=(replace(own, test=None), *others))


def _described(
    result: Regression,
    most: int,
    rows: np.ndarray,
    groups: np.ndarray,
    labels: Sequence[str],
    tests: bool,
) -> Characteristics:
    variables, values = result.cohort.variables[:most], result.cohort.values[rows, :most]
    if survey := result.response.survey:
        return by_weighted_group(variables, values, groups, labels, survey.of_rows(rows), tests)
    independent = result.patients == len(result.subjects.y) and not (result.sets or result.strata)
    return by_group(variables, values, groups, labels, tests and independent)
