"""The prior's scale where outcomes are all but sure.

A larger scale makes them surer still, which flattens the likelihood. A quadratic about one fit
cannot see that, and so stops too low. Here Laplace's evidence is found anew at each scale.
"""

import numpy as np
from scipy.special import softmax

from diagnostat.bayes.prior import surprise
from diagnostat.families.family import Likelihood
from diagnostat.newton import minimise

_MULTIPLES = 1.6 ** np.arange(6)
_HOPELESS = 4.0  # in -2 log evidence beyond the best, where a scale has a seventh of its weight


def loosening(likelihood: Likelihood, coef: np.ndarray, scale: float) -> float:
    """The posterior mean multiple of `scale`, at which the coefficients are standard normal."""
    found = np.append(likelihood.start()[: likelihood.n_intercepts], coef)
    is_coef, deviances = np.arange(len(found)) >= likelihood.n_intercepts, []
    for multiple in _MULTIPLES:
        fit = minimise(likelihood, found, is_coef / multiple**2, tolerance=0.01)
        if not fit.converged:
            break
        found, volume = fit.parameters, fit.log_determinant + 2 * coef.size * np.log(multiple)
        deviances.append(2 * fit.objective + volume + surprise(multiple * scale))
        if deviances[-1] > min(deviances) + _HOPELESS:
            break
    weights = softmax(-np.array(deviances or [0.0]) / 2)
    return float(np.exp(weights @ np.log(_MULTIPLES[: len(weights)])))
