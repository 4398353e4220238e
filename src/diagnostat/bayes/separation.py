"""The prior's scale where outcomes are all but sure.

A larger scale makes them surer still, which flattens the likelihood. A quadratic about one fit
cannot see that, and so stops too low. Here Laplace's evidence is found anew at each scale.
"""

import numpy as np
from scipy.special import softmax

from diagnostat.bayes.modes import Modes
from diagnostat.bayes.prior import surprise

_MULTIPLES = 1.6 ** np.arange(6)
_HOPELESS = 4.0  # in -2 log evidence beyond the best, where a scale has a seventh of its weight


def loosening(modes: Modes, precision: np.ndarray, scale: float) -> float:
    """The posterior mean multiple of `scale`, at which the prior has this precision."""
    deviances = []
    for multiple in _MULTIPLES:
        if not modes.move(precision / multiple**2, tolerance=0.01):
            break
        deviances.append(modes.deviance(precision / multiple**2) + surprise(multiple * scale))
        if deviances[-1] > min(deviances) + _HOPELESS:
            break
    weights = softmax(-np.array(deviances or [0.0]) / 2)
    return float(np.exp(weights @ np.log(_MULTIPLES[: len(weights)])))
