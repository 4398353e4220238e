"""A Cox model for each of two competing events, to stand beside Fine and Gray's.

Each takes the other event as censoring, so its hazard ratios are among patients who have had
neither. They say how a predictor acts, but give no risks.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from diagnostat.regression.assumptions import OVERALL, assumption_tests
from diagnostat.regression.inference import InferenceSettings, infer
from diagnostat.regression.sample import Sample
from diagnostat.regression.steps import Change
from diagnostat.regression.tabulation import coefficient_names, estimates
from diagnostat.regression.terms import Factor
from diagnostat.regression.work import Work


@dataclass(frozen=True)
class CauseFit:
    cause: Literal["event", "competing"]
    events: int
    estimates: pd.DataFrame  # with the rows of `Regression.estimates`, and its first columns
    is_shrunk: bool  # by a weak ridge, since there was no maximum
    assumption_p: float  # of the global test of proportional hazards


def cause_specific_fits(
    sample: Sample, steps: Mapping[Factor, Change], settings: InferenceSettings, work: Work
) -> tuple[CauseFit, ...]:
    """On the same rows and imputations. None unless events compete, or for a cause nobody had."""
    response = sample.response
    if not response.facts.has_competing:
        return ()

    def fit(cause: Literal["event", "competing"], y: np.ndarray) -> CauseFit:
        alone = replace(response, outcome=replace(response.outcome, competing=()), y=y)
        own = replace(sample, response=alone)
        found = infer(own, range(len(own.columns)), settings, work)
        tests = assumption_tests(own, found, work)
        assert tests is not None
        table = pd.DataFrame(estimates(own, found, steps), coefficient_names(own))
        is_shrunk = found.fits[0].is_penalised
        return CauseFit(cause, int(y[:, 1].sum()), table, is_shrunk, tests.loc[OVERALL, "p"])

    event, rival = response.y[:, :2], response.y[:, ::2]
    return (fit("event", event), *([fit("competing", rival)] if rival[:, 1].any() else []))


def cause_table(fits: tuple[CauseFit, ...]) -> pd.DataFrame:
    """A row for each cause and coefficient."""
    return pd.concat({each.cause: each.estimates for each in fits}, names=["cause"]).reset_index()
