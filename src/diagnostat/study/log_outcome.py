"""The scale of a study's numeric outcome: that of its final model, and of every comparison."""

from dataclasses import replace

from diagnostat.families.log_scale import chosen_scale
from diagnostat.families.registry import family_of
from diagnostat.tables.cohort import Cohort


def with_chosen_scale(cohort: Cohort, rule: str) -> Cohort:
    """As all the development rows choose it. Each fold's rows choose again for their own models."""
    if not cohort.outcome.facts.is_amount:
        return cohort
    log = chosen_scale(rule, cohort.values, cohort.y, cohort.outcome.name)
    return replace(cohort, outcome=replace(cohort.outcome, log=log))


def as_fitted(cohort: Cohort) -> Cohort:
    """With any logarithm taken, for an analysis that fits `y` as it finds it."""
    family, y = family_of(cohort.outcome).as_fitted(cohort.y)
    return replace(cohort, outcome=family.outcome, y=y)
