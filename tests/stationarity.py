"""The penalised objective and its optimality conditions, in plain NumPy, from the definitions.

This shares no code with the solver. The benchmarks use it too.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit, log_softmax

GAMMA = {"mcp": 3.0, "scad": 3.7, "bridge": 0.5, "lasso": None}


def mcp(t, lam, gamma):
    value = np.where(t < gamma * lam, lam * t - t**2 / (2 * gamma), gamma * lam**2 / 2)
    return value, np.maximum(lam - t / gamma, 0)


def scad(t, lam, gamma):
    if t <= lam:
        return lam * t, lam
    if t <= gamma * lam:
        value = (2 * gamma * lam * t - t**2 - lam**2) / (2 * (gamma - 1))
        return value, (gamma * lam - t) / (gamma - 1)
    return lam**2 * (gamma + 1) / 2, 0.0


CURVES = {"lasso": lambda t, lam, gamma: (lam * t, lam), "mcp": mcp, "scad": scad}


class Judge:
    def __init__(
        self, X, y, family, penalty, groups=None, weights=None, gamma=None, alpha=1.0, rows=None
    ):
        self.X, self.y = np.asarray(X, float), np.asarray(y, float)
        self.family, self.penalty, self.alpha = family, penalty, alpha
        self.gamma = gamma or GAMMA[penalty.split("_")[-1]]
        self.c = {"binomial": 4.0, "ordinal": 4.0, "multinomial": 2.0}.get(family, 1.0)
        self.w = np.ones(len(y)) / len(y) if rows is None else rows / np.sum(rows)
        self.total = len(y) if rows is None else np.sum(rows)
        centred = self.X - self.w @ self.X
        self.sd = np.sqrt(self.w @ centred**2)
        varies = np.ptp(self.X[self.w > 0], axis=0) > 0
        labels = np.arange(self.X.shape[1]) if groups is None else np.asarray(groups)
        members = [np.flatnonzero((labels == label) & varies) for label in np.unique(labels)]
        if "_" not in penalty:
            members = np.flatnonzero(varies)[:, None]
        self.groups = []
        for columns in members:
            if len(columns):
                block = np.sqrt(self.w)[:, None] * centred[:, columns] / self.sd[columns]
                u, singular, _ = np.linalg.svd(block, full_matrices=False)
                weight = (weights or {}).get(labels[columns[0]])
                self.groups.append((columns, block, u[:, singular > 1e-7], weight))

    def __call__(self, lam, intercept, coef):
        """The objective, and the largest distance from stationarity."""
        objective, residual, worst = getattr(self, self.family)(intercept, self.X @ coef)
        residual = np.sqrt(self.w)[:, None] * residual.reshape(len(self.w), -1)
        coef = coef.reshape(len(coef), -1)
        by_column = self.penalty in ("composite_mcp", "group_bridge")
        for columns, block, basis, weight in self.groups:
            b = coef[columns] * self.sd[columns, None]
            if by_column:
                value, distance = self._by_column(lam, weight, b, block.T @ residual)
            else:
                value, distance = self._by_norm(
                    lam, weight, basis.T @ (block @ b), basis.T @ residual
                )
            objective, worst = objective + value, max(worst, distance)
        return objective, worst

    # Each family gives its loss, the residuals, and the largest score of an intercept.

    def gaussian(self, intercept, index):
        residual = self.y - intercept - index
        return self.w @ residual**2 / 2, residual, abs(self.w @ residual)

    def binomial(self, intercept, index):
        linear = intercept + index
        residual = self.y - expit(linear)
        return (
            self.w @ (np.logaddexp(0, linear) - self.y * linear),
            residual,
            abs(self.w @ residual),
        )

    def multinomial(self, intercept, index):
        logs, observed = log_softmax(intercept + index, axis=1), np.eye(len(intercept))[self.codes]
        residual = observed - np.exp(logs)
        return -self.w @ (observed * logs).sum(axis=1), residual, np.abs(self.w @ residual).max()

    def ordinal(self, intercept, index):
        cuts = np.concatenate([[np.inf], intercept, [-np.inf]])
        a, b = cuts[self.codes] + index, cuts[self.codes + 1] + index
        risk = np.where(b > 0, expit(-b) - expit(-a), expit(a) - expit(b))
        lower, upper = expit(a) * expit(-a) / risk, -expit(b) * expit(-b) / risk
        by_cut = np.bincount(self.codes, self.w * lower)[1:]
        by_cut += np.bincount(self.codes, self.w * upper)[:-1]
        return -self.w @ np.log(risk), lower + upper, np.abs(by_cut).max()

    def cox(self, intercept, index):
        at_risk, share = self.risk_sets
        hazard, status = np.exp(index - index.mean()), self.y[:, 1] == 1
        totals = at_risk @ (self.w * hazard)
        loss = share @ np.log(self.total * totals) - (self.w * status) @ (index - index.mean())
        return loss, status - hazard * (share / totals @ at_risk), 0.0

    fine_gray = cox  # over other risk sets

    @cached_property
    def codes(self):
        return self.y.astype(int)

    @cached_property
    def risk_sets(self):
        """Efron's: how far each row is at risk in each event's term, and that term's weight."""
        time, events = self.y[:, 0], (self.y[:, 1] == 1) & (self.w > 0)
        if self.family == "fine_gray":
            return self.subdistribution_sets(time, events)
        at_risk, share = [], []
        for moment in np.unique(time[events]):
            tied = events & (time == moment)
            at_risk += [(time >= moment) - tied * k / tied.sum() for k in range(tied.sum())]
            share += [self.w[tied].mean()] * tied.sum()
        return np.array(at_risk), np.array(share)

    def subdistribution_sets(self, time, events):
        """Breslow's. After a competing event, a row stays by its chance of still being followed."""
        followed = np.ones(len(time))
        for moment in np.unique(time[(self.y[:, 1] == 0) & (self.w > 0)]):
            lost = self.w @ ((time == moment) & (self.y[:, 1] == 0))
            followed[time > moment] *= 1 - lost / (self.w @ (time >= moment))
        rivals = (self.y[:, 1] == 2) & (self.w > 0)
        kept = np.outer(followed[events], rivals / np.where(rivals, followed, 1))
        return np.where(time >= time[events, None], 1.0, kept), self.w[events]

    def _by_norm(self, lam, weight, b, score):
        lam = lam * (np.sqrt(len(b)) if weight is None else weight)
        t, ridge = np.linalg.norm(b), lam * (1 - self.alpha) / self.c
        value, slope = CURVES[self.penalty.split("_")[-1]](t / self.c, lam * self.alpha, self.gamma)
        if t == 0:
            return 0.0, np.linalg.norm(score) - slope
        return self.c * value + ridge * t**2 / 2, np.linalg.norm(score - slope * b / t - ridge * b)

    def _by_column(self, lam, weight, b, score):
        lam = lam * (1.0 if weight is None else weight)
        sparse, ridge = lam * self.alpha, lam * (1 - self.alpha) / self.c
        sizes = np.linalg.norm(b, axis=1)
        if lam == 0:
            value, slope = 0.0, 0.0
        elif self.penalty == "composite_mcp":
            level = np.sqrt(sparse)
            inner, inner_slope = mcp(sizes / self.c, level, self.gamma)
            value, slope = mcp(inner.sum(), level, len(b) * self.gamma * level / 2)
            value, slope = self.c * value, slope * inner_slope
        elif b.any():
            total = sizes.sum()
            value, slope = (
                sparse * total**self.gamma,
                sparse * self.gamma * total ** (self.gamma - 1),
            )
        else:
            return 0.0, 0.0
        pull = slope / np.where(sizes > 0, sizes, 1.0) + ridge
        distance = np.linalg.norm(score - pull[:, None] * b, axis=1) - slope * (sizes == 0)
        return value + ridge * sizes @ sizes / 2, distance.max()
