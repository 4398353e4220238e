"""The unit in which curves show the follow-up."""

import numpy as np

from diagnostat.families.outcome import Outcome
from diagnostat.tables.labelling.time_unit import time_unit
from diagnostat.text.language import Say

_IN_A_YEAR = {"day": 365.25, "month": 12.0}
_FEWEST_YEARS = 3  # of follow-up, for an axis in years


def time_axis(outcome: Outcome, y: np.ndarray, say: Say) -> tuple[float, str]:
    """How many of the column's units make one of the axis's, and its title."""
    year = _IN_A_YEAR.get(time_unit(outcome) or "")
    if year and np.quantile(y[:, 0], 0.98) >= _FEWEST_YEARS * year:
        return year, say("Follow-up (years)")
    return 1.0, str(outcome.time)
