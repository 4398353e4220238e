"""Profile-likelihood limits and likelihood-ratio tests, plain or penalised."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from diagnostat.newton import minimise
from diagnostat.regression.estimation import MatrixFit

_HALVINGS = 12
_STRIDE = 15.0  # in log-likelihood
_TAIL = 10.0  # standard errors for independent rows


class HigherPeakError(Exception):
    """A profile rose above its fit, which was therefore only a local peak of Firth's likelihood."""

    def __init__(self, fit: MatrixFit, coef: np.ndarray) -> None:
        self.fit, self.coef = fit, coef


class Profile:
    """The likelihood with some coefficients held fixed and the others free.

    As in R's logistf, Firth's penalty stays that of the whole model.
    """

    def __init__(self, fit: MatrixFit, held: Sequence[int]) -> None:
        assert fit.peak.surface is not None
        self.fit, self.likelihood = fit, fit.peak.surface
        self.summit = -self.likelihood.loss(fit.peak.coef)
        self.estimates = fit.coef[list(held)]
        self.variances = np.diag(fit.covariance)[list(held)]
        self.design_effect = float(fit.design_effect[list(held)].mean())
        self.far = 2 * _STRIDE * self.design_effect
        rows = fit.to_original[list(held)]
        self.lengths = np.linalg.norm(rows, axis=1)
        self.rows = rows / self.lengths[:, None]
        self.free = null_space(self.rows)
        along = fit.peak.bread @ self.rows.T
        self.ridge = along @ np.linalg.inv(self.rows @ along)  # how the others follow the held
        self.visited = [(self.estimates, fit.peak.coef, self.summit)]

    def deviance(self, values: np.ndarray) -> float:
        """Twice the fall in log-likelihood; NaN if the constrained fit fails."""
        height = self._straight_tail(values)
        fall = self.summit - (self._height(values, _HALVINGS) if np.isnan(height) else height)
        return float(np.maximum(2 * fall, 0.0)) / self.design_effect

    def _straight_tail(self, values: np.ndarray) -> float:
        """The height far out, if the profile falls in a line there, as under separation; else NaN.

        A design effect can put a limit so far out that rounding would stop the fit.
        """
        move = values - self.estimates
        reach = _TAIL * np.sqrt(self.variances[0] / self.design_effect)
        if len(values) > 1 or self.design_effect == 1 or abs(move[0]) <= reach:
            return np.nan
        places = self.estimates + np.sign(move) * reach * np.array([[0.6], [0.8], [1.0]])
        heights = [self._height(place, _HALVINGS) for place in places]
        inner, outer = np.diff(heights)
        if not (outer < 0 and abs(inner - outer) < -0.01 * outer):
            return np.nan
        return float(heights[-1] + outer * (abs(move[0]) - reach) / (0.2 * reach))

    def _height(self, values: np.ndarray, halvings: int) -> float:
        """Follow the ridge from the nearest known point, in shorter strides if it is lost."""
        self.visited.sort(key=lambda known: np.abs((values - known[0]) / self.lengths).sum())
        seen, coef, height = self.visited[0]
        move = (values - seen) / self.lengths
        if not move.any():
            return height
        starts = [coef + self.ridge @ move]
        if len(self.visited) > 1 and len(values) == 1 and self.visited[1][0] != seen:
            other, other_coef, _ = self.visited[1]
            starts.append(coef + (other_coef - coef) * (values - seen) / (other - seen))
        if not values.any():
            starts.append(np.zeros(len(coef)))
        heights = [-self.likelihood.loss(start) for start in starts]
        on_ridge = max(heights) > height - _STRIDE or not values.any()
        if np.isfinite(max(heights)) and (on_ridge or not halvings):
            along = self.likelihood.along(starts[int(np.argmax(heights))], self.free)
            found = minimise(along, max_steps=200)
            coef, height = along.unrestricted(found.parameters), -found.objective
            if height > self.summit + 1e-3:
                raise HigherPeakError(self.fit, coef)
            if found.converged:
                self.visited.append((values, coef, height))
                return height
        if not halvings:
            return np.nan
        halfway = self._height((values + seen) / 2, halvings - 1)
        if np.isnan(halfway) or (values.any() and self.summit - halfway > self.far):
            return halfway  # failed, or already past any limit
        return self._height(values, halvings - 1)

    def signed_root(self, value: float) -> float:
        return float(np.sign(value - self.estimates[0]) * np.sqrt(self.deviance(np.array([value]))))


def profile_interval(
    fits: Sequence[MatrixFit], position: int, se: float, level: float
) -> tuple[float, float, float]:
    """A coefficient's lower limit, upper limit and p-value.

    Over several imputations, each profile is read as a distribution and these are averaged
    (Heinze, Ploner and Beyea's combination of likelihood profiles).
    """
    profiles = [Profile(fit, [position]) for fit in fits]
    centre = float(np.mean([fit.coef[position] for fit in fits]))
    critical = ndtri((1 + level) / 2)
    roots = np.array([each.signed_root(0.0) for each in profiles])
    p = float(2 * min(ndtr(roots).mean(), ndtr(-roots).mean()))

    def tail(value: float, side: int) -> float:
        return float(np.mean([ndtr(-side * each.signed_root(value)) for each in profiles]))

    def limit(side: int) -> float:
        known: dict[float, float] = {}

        def overshoot(distance: float) -> float:  # in standard errors, and nearly linear
            if distance not in known:
                beyond = np.clip(tail(centre + side * distance * se, side), 1e-300, 1 - 1e-16)
                known[distance] = -ndtri(beyond) - critical
            return known[distance]

        # Firth's profile can dip and rise again, so start beyond zero if zero is inside.
        near = max(-side * centre / se, 0.0) if p > 1 - level else 0.0
        far = near + critical
        while (
            overshoot(near) > 0 and near > -1e3
        ):  # imputations can disagree by more than a narrow interval
            near -= critical
        while overshoot(far) < 0 and far < 1e6:
            near, far = far, far * 1.5
        try:
            return centre + side * se * brentq(overshoot, near, far, xtol=1e-6)
        except ValueError:  # a constrained fit failed, or the profile never falls that far
            return np.nan

    return limit(-1), limit(1), p


def likelihood_ratio(fit: MatrixFit, held: Sequence[int], adjusted: bool = True) -> float:
    """The chi-square for these parameters being 0; if `adjusted`, over their design effect."""
    profile = Profile(fit, held)
    return profile.deviance(np.zeros(len(held))) * (1.0 if adjusted else profile.design_effect)
