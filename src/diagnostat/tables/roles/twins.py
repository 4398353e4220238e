"""How many rows would be alike in everything, though they are different patients."""

import numpy as np
import pandas as pd

_FINE = 50  # distinct values, in a column that is measured and not ticked
_UNSEEN = 3  # the rule of three: seeing no pairs leaves room for this many


def chance_twins(traits: np.ndarray, outcomes: np.ndarray) -> float:
    """The expected number of such pairs, given a number for each row's predictors and outcome.

    Copies never differ in their outcome, while different patients often do. So pairs that are alike
    in all else show what chance gives, however the predictors depend on one another.
    """
    kinds = pd.DataFrame({"traits": traits, "outcomes": outcomes}).drop_duplicates()
    sizes = kinds.traits.value_counts().to_numpy()
    return float(np.sum(sizes * (sizes - 1) / 2)) * _odds_of_agreeing(kinds.outcomes)


def unseen_twins(values: np.ndarray, outcomes: np.ndarray) -> float:
    """What `chance_twins` may miss in a table of categories and small counts."""
    if any(len(pd.unique(cells)) >= _FINE for cells in values.T):
        return 0.0
    return _UNSEEN * _odds_of_agreeing(pd.Series(outcomes))


def _odds_of_agreeing(outcomes: pd.Series) -> float:
    sizes = outcomes.value_counts().to_numpy(float)
    agreeing = np.sum(sizes * (sizes - 1))
    return float(agreeing / max(sizes.sum() * (sizes.sum() - 1) - agreeing, 1))
