"""Score tests of proportional hazards and of proportional odds.

Each asks whether a coefficient should change: with time, or from one cut between grades to the
next. So each extends the model, and needs only the extended gradient and information at the fit.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtri

from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.regression.inference import Inference
from diagnostat.regression.pooling import JointTest, pool_chi_squares
from diagnostat.regression.population import Subjects
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import by_term
from diagnostat.regression.work import Work
from diagnostat.validation.survey import Survey

OVERALL = "(Overall)"


def assumption_tests(sample: Sample, whole: Inference, work: Work) -> pd.DataFrame | None:
    """A row per term, and then `OVERALL`. None for an outcome with no assumption.

    With repeated patients, a statistic is divided by its coefficients' mean design effect.
    Intervals of one follow-up need no such allowance, unless the event recurs. A survey's test
    takes the variance of its scores from the design.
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
        if response.survey or response.follow_up:
            rows, information = response.relaxed_rows(matrix[:, 1:], parameters)
        else:
            rows, information = response.family.relaxed_derivatives(
                matrix[:, 1:], response.y, parameters
            )
        sizes = len(parameters), len(coef)
        return _score_tests(np.atleast_2d(rows), information, *sizes, terms, response.survey)

    statistics = np.array(work.map(test_one, range(len(whole.fits))))
    effects = (np.diag(pooled.within) / np.diag(pooled.independent))[first:]
    if response.is_split and Subjects.of(response).y[:, 1].sum() == response.y[:, 1].sum():
        effects[:] = 1.0
    copies, rows = max(first - 1, 1), {}
    for (term, at), each in zip(terms.items(), statistics.T, strict=True):
        if response.survey:
            test = _in_survey(each, copies * len(at), response.survey.df)
        else:
            test = pool_chi_squares("score", each / max(effects[at].mean(), 1), copies * len(at))
        rows[term] = vars(test)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("variable")


def _in_survey(statistics: np.ndarray, count: int, df: int) -> JointTest:
    """Each imputation's statistic is Hotelling's. They are pooled as chi-squares of the same P."""
    if count > df:
        return JointTest(count, "score F", np.nan, np.nan)
    left = df - count + 1
    tests = [JointTest.of("score", count, each * left / (df * count), left) for each in statistics]
    if len(tests) == 1:
        return tests[0]
    return pool_chi_squares("score", chdtri(count, [max(t.p, 1e-300) for t in tests]), count)


def _score_tests(
    gradients: np.ndarray,
    information: np.ndarray,
    fitted: int,
    width: int,
    terms: Mapping[str, Sequence[int]],
    survey: Survey | None,
) -> list[float]:
    """The parameters after the first `fitted` are copies of the model's `width` columns.

    The rows of `gradients` add up to the gradient. A survey has one for each of its own.
    """
    explained = np.linalg.lstsq(information[:fitted, :fitted], information[:fitted, fitted:])[0].T
    parts = gradients[:, fitted:] - gradients[:, :fitted] @ explained.T
    variance = information[fitted:, fitted:] - explained @ information[:fitted, fitted:]
    scores, statistics = parts.sum(axis=0), []
    if survey:
        variance = survey.covariance(parts)
    for columns in terms.values():
        at = np.add.outer(np.arange(0, len(scores), width), columns).ravel()
        sizes, axes = np.linalg.eigh(variance[np.ix_(at, at)])
        determined = sizes[0] > 1e-12 * information.diagonal().max()
        statistics.append(np.sum((scores[at] @ axes) ** 2 / sizes) if determined else np.nan)
    return statistics
