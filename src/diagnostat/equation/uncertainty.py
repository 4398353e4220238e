"""95% posterior intervals from an equation's `root`. Without one, they are NaN."""

import numpy as np
from scipy.special import expit, logit, ndtri

from diagnostat.equation.equation import Equation
from diagnostat.families.family import Family

_CELLS = 2**21  # of the largest temporary array
_NUDGE = 1e-4

Interval = tuple[np.ndarray, np.ndarray]


def margins(rows_of_root: np.ndarray) -> np.ndarray:
    """Half the width of each interval."""
    return ndtri(0.975) * np.linalg.norm(rows_of_root, axis=-1)


def curve_interval(equation: Equation, position: int, cells: np.ndarray) -> Interval:
    """For one variable's effect at these values, against its median or its reference level."""
    places, columns = equation.columns(
        position, np.append(cells, equation.design.typical[position])
    )
    gaps = columns[:-1] - columns[-1]
    effect = gaps @ equation.coef[places]
    margin = margins(np.tensordot(gaps, equation.root_parts()[1][places], 1))
    return effect - margin, effect + margin


def score_interval(equation: Equation, values: np.ndarray) -> Interval:
    """For each patient's scores, from cells as `encode` gives them."""
    margin = np.concatenate([margins(_moves(equation, part)) for part in _parts(equation, values)])
    scores = equation.scores(values)
    return scores - margin, scores + margin


def response_interval(equation: Equation, family: Family, values: np.ndarray) -> Interval:
    """For each patient's `family.response`: a risk, a mean, or each class's probability.

    It is for the average of patients with these values, and not for one patient's outcome.
    """
    if not family.outcome.classes:
        lower, upper = score_interval(equation, values)
        return family.response(lower), family.response(upper)

    def log_odds(scores: np.ndarray) -> np.ndarray:
        return logit(family.response(scores).clip(1e-300, 1 - 1e-12))

    found = []
    for part in _parts(equation, values):
        scores = equation.scores(part)
        nudged = log_odds(scores[:, None] + _NUDGE * _moves(equation, part).swapaxes(1, 2))
        centre = log_odds(scores)
        margin = margins((nudged - centre[:, None]).swapaxes(1, 2) / _NUDGE)
        found.append(expit([centre - margin, centre + margin]))
    lower, upper = np.concatenate(found, axis=1)
    return lower, upper


def _moves(equation: Equation, values: np.ndarray) -> np.ndarray:
    """(n_rows, *shape, root's width): a root of each row's covariance."""
    intercepts, coefs = equation.root_parts()
    index = np.tensordot(equation.design.matrix(values), coefs, 1)
    return (index[:, None] if index.ndim == intercepts.ndim else index) + intercepts


def _parts(equation: Equation, values: np.ndarray) -> list[np.ndarray]:
    return np.array_split(values, 1 + len(values) * equation.root_parts()[0].size // _CELLS)
