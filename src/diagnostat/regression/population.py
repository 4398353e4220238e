"""What a regression's rows amount to: patients, events, time at risk, and a survey's estimates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, stdtrit

from diagnostat.linear.unpenalized.response import Response
from diagnostat.validation.survival import median_follow_up


@dataclass(frozen=True)
class Subjects:
    """The rows, or the patients if their rows are intervals of one follow-up."""

    first_rows: np.ndarray  # (n,)
    y: np.ndarray  # for survival, the whole time at risk and whether the event ever came
    is_cut_short: np.ndarray | None = None  # (n,), whether the event ended the follow-up

    @classmethod
    def of(cls, response: Response) -> "Subjects":
        rows, y, patients = np.arange(len(response.y)), response.y, response.patients
        if response.entry is not None:
            y = np.column_stack([y[:, 0] - response.entry, y[:, 1]])
        if patients is None or not response.is_split:
            return cls(rows, y, y[:, 1] == 1 if response.facts.has_time else None)
        order, sizes = np.lexsort((response.y[:, 0], patients)), np.bincount(patients)
        time, events = (np.bincount(patients, each) for each in y.T)
        first, last = order[sizes.cumsum() - sizes], order[sizes.cumsum() - 1]
        return cls(first, np.column_stack([time, events > 0]), y[last, 1] == 1)

    @property
    def median_follow_up(self) -> float | None:
        """By the reverse Kaplan-Meier method; None if it is not reached, or without times."""
        if self.is_cut_short is None:
            return None
        return median_follow_up(np.column_stack([self.y[:, 0], self.is_cut_short, self.y[:, 2:]]))


def weighted_outcome(response: Response, level: float) -> pd.DataFrame | None:
    """A survey's estimate of each label's share, or of the mean. Shares have logit intervals."""
    if response.survey is None:
        return None
    subjects, outcome = Subjects.of(response), response.outcome
    y = subjects.y[:, 1:2] if response.facts.has_time else subjects.y[:, None]
    columns = y == np.arange(len(outcome.classes)) if outcome.classes else y
    means, covariance = response.survey.of_rows(subjects.first_rows).means(columns * 1.0)
    se = np.sqrt(np.diag(covariance))
    reach = np.outer([-1, 1], stdtrit(response.survey.df, (1 + level) / 2) * se)
    lower, upper = means + reach
    if not response.facts.is_amount:
        with np.errstate(divide="ignore", invalid="ignore"):  # everyone may have had the event
            lower, upper = expit(logit(means) + reach / (means * (1 - means)))
    labels = outcome.classes or (outcome.event or outcome.name,)
    return pd.DataFrame(
        {"estimate": means, "se": se, "lower": lower, "upper": upper},
        pd.Index(labels, name="label"),
    )
