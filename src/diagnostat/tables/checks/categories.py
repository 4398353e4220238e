"""Whole numbers that are codes for categories, where one slope would hide their effect."""

from collections.abc import Iterator

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.sample import CheckedRows, accept, correlation

_MOST_CODES = 20
_MOST_COLUMNS = 300  # more columns of a few whole numbers are genotypes, counts or items of a scale


def code_questions(sample: CheckedRows) -> Iterator[Question]:
    """Ask where the outcome rises and falls over the values, beyond chance and by much."""
    few = (sample.distinct > 2) & (sample.distinct <= np.minimum(_MOST_CODES, sample.filled / 8))
    candidates = np.flatnonzero(sample.numeric & few & sample.whole)
    if sample.outcome is None or len(candidates) > _MOST_COLUMNS:
        return
    for position in candidates.tolist():
        name, known = sample.variables[position].name, ~np.isnan(sample.cells[position])
        distinct, codes, sizes = np.unique(
            sample.cells[position, known], return_inverse=True, return_counts=True
        )
        response = sample.response[known] - sample.response[known].mean(axis=0)
        means = np.array([np.bincount(codes, each) / sizes for each in response.T])
        between, spare = float(np.sum(sizes * means**2)), len(distinct) - 2
        # A chi-squared variable passes this with a chance below exp(-rarity) (Laurent and Massart).
        rarity = 3 + np.log(len(candidates))
        chance = spare + 2 * np.sqrt(spare * rarity) + 2 * rarity
        chance *= max(1 - between / np.sum(response**2), 0.5) * np.mean(np.sum(response**2, axis=1))
        if name in sample.accepted or between < chance:
            continue
        missed = sum(_missed_by_a_trend(each, sizes) for each in means)
        # The share of the outcome's variance at stake. A study's curves follow a mild bend.
        least = 0.08 if sample.analysis.predicts and len(distinct) <= 5 else 0.02
        slope = sum(correlation(codes, each) ** 2 * (each @ each) for each in response.T)
        if missed > max(chance, least * known.sum()) and slope < 0.5 * between:
            message = Note(
                "{name!r} holds {count} whole numbers, from {low:g} to {high:g}, and the outcome "
                "rises and falls over them. Are they codes for categories?",
                name=name,
                count=len(distinct),
                low=distinct[0],
                high=distinct[-1],
            )
            choices = (
                Choice(Note("They are codes: give each its own effect"), {"categorical": [name]}),
                accept(name, Note("They are amounts")),
            )
            yield Question("number_codes", (name,), message, choices)


def _missed_by_a_trend(means: np.ndarray, sizes: np.ndarray) -> float:
    """The sum of squares that the best rising or falling curve leaves."""
    from scipy.optimize import isotonic_regression

    fits = (isotonic_regression(means, weights=sizes, increasing=up).x for up in (True, False))
    return min(float(sizes @ (means - fit) ** 2) for fit in fits)
