"""What became of the patients on each side of a cut-off."""

from dataclasses import replace

import numpy as np

from diagnostat.biomarkers.panel import Panel
from diagnostat.biomarkers.result import Split
from diagnostat.newton import minimise
from diagnostat.validation import intervals
from diagnostat.validation.calibration import has_settled
from diagnostat.validation.intervals import Estimate
from diagnostat.validation.survival import curves_test


def split_by(panel: Panel, called: np.ndarray, widening: float = 1.0) -> Split:
    """The positive patients against the others. `widening` multiplies the ratio's variance."""
    members = panel.y[~called], panel.y[called]
    if not all(each[:, 1].any() for each in members):
        return Split(members, Estimate(np.nan))
    likelihood = panel.family.likelihood(called[:, None] * 1.0, panel.y)
    fit = minimise(likelihood, tolerance=0, settled=has_settled, max_steps=25)
    if not fit.converged:
        return Split(members, Estimate(np.nan))
    ratio, variance = float(np.exp(fit.parameters.item())), fit.covariance().item()
    if panel.patients is not None or panel.outcome.facts.has_competing:
        gradients = intervals.by_patient(likelihood.row_gradients(fit.parameters).T, panel.patients)
        variance = variance**2 * np.sum(gradients**2)
    return Split(members, intervals.positive(ratio, ratio**2 * variance * widening))


def tested(panel: Panel, split: Split) -> Split:
    """With the P value that holds for a cut-off that was not searched for."""
    if not all(map(len, split.members)):
        return split
    if panel.patients is None:
        return replace(split, p_value=curves_test(list(split.members)))
    ratio = split.ratio
    on_log_scale = intervals.symmetric(np.log(ratio.estimate), ratio.variance / ratio.estimate**2)
    return replace(split, p_value=on_log_scale.p_value)


def held_out_split(panel: Panel, by_sample: np.ndarray) -> Split:
    """`by_sample` (n_samples, n_rows) holds each training sample's calls of every row.

    A patient takes the side that most repeats gave them while they were held out. Each patient
    helps to place the others, which at worst doubles the variance. So it is widened by the
    jackknife's estimate of how much of the grouping would change in another sample.
    """
    held_out = np.take_along_axis(by_sample, panel.samples, axis=0)
    called = held_out.sum(axis=0) + held_out[0] / 2 > (len(held_out) + 0.5) / 2
    centred = by_sample - by_sample.mean(axis=1, keepdims=True)
    unstable = panel.folds.max() * centred.var(axis=0).mean() / max(called.var(), 1e-12)
    return split_by(panel, called, 1 + min(unstable, 1.0))
