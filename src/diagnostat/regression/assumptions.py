"""Score tests of proportional hazards and of proportional odds.

Each asks whether a coefficient should change: with time, or from one cut between grades to the
next. So each extends the model, and needs only the extended gradient and information at the fit.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.regression.inference import Inference
from diagnostat.regression.pooling import pool_chi_squares
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import by_term
from diagnostat.regression.work import Work

OVERALL = "(Overall)"


def assumption_tests(sample: Sample, whole: Inference, work: Work) -> pd.DataFrame | None:
    """A row per term, and then `OVERALL`. None for an outcome with no assumption.

    With repeated patients, a statistic is divided by its coefficients' mean design effect.
    """
    response, pooled = sample.response, whole.pooled
    if response.facts.assumption is None:
        return None
    first, place = len(response.intercepts), {column: at for at, column in enumerate(whole.kept)}
    owners = {**by_term(sample.columns, whole.kept), OVERALL: whole.kept}
    terms = {term: [place[column] for column in owned] for term, owned in owners.items()}

    def test_one(imputation: int) -> list[float]:
        matrix, means, scales = standardise(sample.matrix(whole.kept, imputation))
        intercepts, coef = np.split(whole.fits[imputation].coef, [first])
        parameters = np.append(intercepts + means @ coef, coef * scales)
        relaxed = response.family.relaxed_derivatives(matrix[:, 1:], response.y, parameters)
        return _score_tests(*relaxed, len(parameters), len(coef), terms)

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
