"""Score tests of proportional hazards and of proportional odds.

Each asks whether a coefficient should change: with time, or from one cut between grades to the
next. So each extends the model, and needs only the extended gradient and information at the fit.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.families.risk_sets import CoxLikelihood
from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.regression.inference import Inference
from diagnostat.regression.pooling import pool_chi_squares
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import by_term
from diagnostat.regression.work import Work
from diagnostat.validation.survival import kaplan_meier

OVERALL = "(Overall)"


def assumption_tests(sample: Sample, whole: Inference, work: Work) -> pd.DataFrame | None:
    """A row per term, and then `OVERALL`. None for an outcome with neither assumption.

    With repeated patients, a statistic is divided by its coefficients' mean design effect.
    """
    response, pooled = sample.response, whole.pooled
    if response.kind not in ("cox", "ordinal"):
        return None
    extend = _with_time if response.kind == "cox" else _with_cuts
    first, place = len(response.intercepts), {column: at for at, column in enumerate(whole.kept)}
    owners = {**by_term(sample.columns, whole.kept), OVERALL: whole.kept}
    terms = {term: [place[column] for column in owned] for term, owned in owners.items()}

    def test_one(imputation: int) -> list[float]:
        matrix, means, scales = standardise(sample.matrix(whole.kept, imputation))
        intercepts, coef = np.split(whole.fits[imputation].coef, [first])
        parameters = np.append(intercepts + means @ coef, coef * scales)
        return _score_tests(
            *extend(matrix[:, 1:], response.y, parameters), len(parameters), len(coef), terms
        )

    statistics = np.array(work.map(test_one, range(len(whole.fits))))
    effects = (np.diag(pooled.within) / np.diag(pooled.independent))[first:]
    copies = max(first - 1, 1)
    rows = {
        term: vars(pool_chi_squares("score", each / max(effects[at].mean(), 1), copies * len(at)))
        for (term, at), each in zip(terms.items(), statistics.T, strict=True)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("variable")


def _score_tests(
    gradient: np.ndarray,
    information: np.ndarray,
    fitted: int,
    width: int,
    terms: Mapping[str, Sequence[int]],
) -> list[float]:
    """The parameters after the first `fitted` are copies of the model's `width` columns."""
    explained = np.linalg.lstsq(information[:fitted, :fitted], information[:fitted, fitted:])[0].T
    scores = gradient[fitted:] - explained @ gradient[:fitted]
    variance = information[fitted:, fitted:] - explained @ information[:fitted, fitted:]
    statistics = []
    for columns in terms.values():
        at = np.add.outer(np.arange(0, len(scores), width), columns).ravel()
        sizes, axes = np.linalg.eigh(variance[np.ix_(at, at)])
        determined = sizes[0] > 1e-12 * information.diagonal().max()
        statistics.append(np.sum((scores[at] @ axes) ** 2 / sizes) if determined else np.nan)
    return statistics


def _with_time(X: np.ndarray, y: np.ndarray, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each coefficient drifts with the Kaplan-Meier share who have had the event, as in cox.zph."""
    elapsed = 1 - kaplan_meier(y, np.nextafter(y[:, 0], -np.inf)).y  # just before each time
    likelihood = CoxLikelihood(X, y)
    (plain, a), (drift, b), (_, c) = (likelihood.derivatives(coef, elapsed**k) for k in range(3))
    return np.append(plain, drift), np.block([[a, b], [b, c]])


def _with_cuts(
    X: np.ndarray, y: np.ndarray, parameters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each later cut has its own addition to each coefficient. The information is Fisher's."""
    width = X.shape[1]
    cuts = len(parameters) - width
    scores = np.add.outer(X @ parameters[cuts:], parameters[:cuts])
    above, density = expit(scores), expit(scores) * expit(-scores)
    shares = np.maximum(-np.diff(above, prepend=1.0, append=0.0), 1e-300)
    observed = (y[:, None] == np.arange(cuts + 1)) / shares
    terms = np.column_stack([np.ones(len(X)), X])
    gradient = (density * np.diff(observed)).T @ terms  # by cut, as if each had its own model
    information = np.zeros((cuts, width + 1, cuts, width + 1))
    for cut in range(cuts):
        own = density[:, cut] ** 2 * (1 / shares[:, cut] + 1 / shares[:, cut + 1])
        information[cut, :, cut] = terms.T * own @ terms
        if cut:
            shared = -density[:, cut - 1] * density[:, cut] / shares[:, cut]
            information[cut, :, cut - 1] = information[cut - 1, :, cut] = terms.T * shared @ terms
    unit = np.eye(gradient.size).reshape(cuts, width + 1, -1)
    nested = np.vstack([unit[:, 0], unit[:, 1:].sum(axis=0), *unit[1:, 1:]])
    return nested @ gradient.ravel(), nested @ information.reshape(gradient.size, -1) @ nested.T
