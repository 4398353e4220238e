"""What a study's design tells an imputation about a blank, beyond the model's own variables."""

import numpy as np

from diagnostat.families.conditional import group_means, group_totals
from diagnostat.linear.unpenalized.response import Response


def outcome_columns(response: Response) -> list[np.ndarray]:
    """The outcome, that of the row's patient, set or sampling unit, and its product with weight.

    The product lets an association differ between the heavily and the lightly sampled, which is
    just when weighting matters.
    """
    own, patients = response.as_columns, response.patients
    columns = [own]
    if patients is not None and response.is_split:  # however finely the follow-up was cut
        columns.append(group_totals(response.outcome_terms, patients)[patients])
    elif patients is not None:
        columns.append(group_means(own, patients))
    columns += [
        group_means(own, each) for each in (response.sets, *clusters(response)) if each is not None
    ]
    if (logs := log_weights(response)) is not None:
        columns.append(own * logs[:, None])
    return columns


def design_columns(response: Response) -> list[np.ndarray]:
    return [each for each in (log_weights(response), response.entry) if each is not None]


def log_weights(response: Response) -> np.ndarray | None:
    """Centred; None if they are all alike."""
    if response.weights is None or not np.ptp(response.weights):
        return None
    logs = np.log(response.weights)
    return logs - logs.mean()


def clusters(response: Response) -> list[np.ndarray]:
    """The strata and sampling units, numbered without gaps, if they hold several patients."""
    found = (response.strata, response.survey.units if response.survey else None)
    numbered = (np.unique(each, return_inverse=True)[1] for each in found if each is not None)
    return [each for each in numbered if each.max() + 1 < response.n_patients]


def neighbours(
    response: Response, terms: np.ndarray, seen: np.ndarray, is_fixed: bool
) -> list[np.ndarray]:
    """A variable's mean in the rest of each row's cluster, and in a patient's other intervals.

    `terms` is (n_seen, any), standardised. A variable that `is_fixed` for a patient says nothing
    new in their other rows. Nor are means of use if most blanks have no neighbour.
    """
    rows = np.arange(len(seen))
    patients = rows if response.patients is None else response.patients
    pairs = [(each, patients) for each in clusters(response)]
    if response.is_split and not is_fixed:
        pairs.append((patients, rows))
    if not pairs:
        return []
    cells = np.zeros((len(seen), 1 + terms.shape[1]))
    cells[seen] = np.column_stack([np.ones(len(terms)), terms])
    found = []
    for groups, selves in pairs:
        own = np.unique(groups * len(rows) + selves, return_inverse=True)[1]
        rest = group_totals(cells, groups)[groups] - group_totals(cells, own)[own]
        if np.mean(rest[~seen, 0] > 0) > 0.5:
            found.append(rest[:, 1:] / (rest[:, :1] + 1))  # shrunk by one row's worth
    return found
