"""Find a patient's identifier by its values, whatever its name."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from diagnostat.tables.checks.sample import CheckedRows, codes_of, correlation, ranks
from diagnostat.tables.roles.names import could_name_patients
from diagnostat.tables.typing.variables import is_numeric

_ROWS_LOOKED_AT = 5_000
_MOST_COLUMNS = 30
_FEWEST_PATIENTS, _MOST_ROWS_EACH = 12, 30


@dataclass(frozen=True)
class Key:
    name: str
    codes: np.ndarray  # (n_rows,), from 0; -1 for a blank
    is_label: bool  # it only names patients, and measures nothing
    certain: bool


def candidates(sample: CheckedRows, aside: Mapping[str, pd.Series]) -> dict[str, np.ndarray]:
    """Columns whose values each mark a few rows, as floats."""
    found = {}
    for name, cells in list(aside.items())[:_MOST_COLUMNS]:
        if cells.iloc[:_ROWS_LOOKED_AT].is_unique:
            continue
        if is_numeric(cells):
            found[name] = cells.to_numpy(dtype=float, na_value=np.nan)
        else:
            codes = pd.factorize(cells, sort=cells.dtype == "str")[0]
            found[name] = np.where(codes < 0, np.nan, codes)
    last = len(sample.variables) - 5
    for position in np.flatnonzero(sample.whole & (sample.distinct >= 10)).tolist():
        if position < _MOST_COLUMNS or position >= last:
            found[sample.variables[position].name] = sample.values[:, position]
    found |= {v.name: c for v, c in sample.bystanders if not np.any(c[:200] % 1 > 0)}
    return {name: cells for name, cells in found.items() if _repeats_a_little(cells)}


def _repeats_a_little(cells: np.ndarray) -> bool:
    head = cells[:_ROWS_LOOKED_AT]
    distinct = len(pd.unique(head))
    most = len(head) - 10 if len(cells) > len(head) else 0.9 * len(head)
    return bool(max(10, len(head) / _MOST_ROWS_EACH) <= distinct <= most) and (
        np.isnan(head).mean() < 0.1
    )


def as_codes(cells: np.ndarray) -> np.ndarray:
    return pd.factorize(cells)[0]


def find_key(
    sample: CheckedRows, found: Mapping[str, np.ndarray], labels: set[str], rows: np.ndarray
) -> Key | None:
    """The column that best ties `rows` into patients. `labels` are those that hold text."""
    rows = rows[:_ROWS_LOOKED_AT]
    others = {variable.name: cells[rows] for variable, cells in sample.columns(_MOST_COLUMNS)}
    others[""] = sample.y.reshape(len(sample.y), -1)[rows, 0]
    witnesses = np.array(list(map(codes_of, others.values()))) if found else np.empty(0)
    keys = []
    for name, cells in found.items():
        if could_name_patients(name) and _repeats_a_little(cells[rows]):
            judged = _judge(name, cells[rows], name in labels, others, witnesses)
            if judged is not None:
                keys.append(Key(name, as_codes(cells), *judged))
    return max(keys, key=lambda key: (key.certain, key.is_label, key.codes.max()), default=None)


def _judge(
    name: str, cells: np.ndarray, text: bool, others: dict[str, np.ndarray], witnesses: np.ndarray
) -> tuple[bool, bool] | None:
    """Whether it is a mere label and whether that is certain; None if it ties no patients."""
    order = np.argsort(cells, kind="stable")[: np.sum(~np.isnan(cells))]
    same = np.diff(cells[order]) == 0
    starts = np.flatnonzero(np.append(True, ~same))
    sizes, distinct = np.diff(np.append(starts, len(order))), cells[order][starts]
    if len(sizes) < _FEWEST_PATIENTS or same.sum() < 10:
        return None
    agree = witnesses[:, order[1:]] == witnesses[:, order[:-1]]
    within, across = agree[:, same].mean(axis=1), agree[:, ~same].mean(axis=1)
    # A patient's sex or height is the same in each row, and unrelated to the next patient's.
    fixed = rich = False
    for at, other in enumerate(others):
        if other == name or within[at] < 0.97 or across[at] > 0.7:
            continue
        values = others[other][order][starts]
        known = ~np.isnan(values)
        if same.sum() * -np.log(max(across[at], 0.05)) > 15 and known.sum() >= _FEWEST_PATIENTS:
            unrelated = abs(correlation(ranks(values[known]), ranks(distinct[known]))) < 0.8
            fixed |= unrelated
            rich |= unrelated and across[at] < 0.2 and not text
    regular = sizes.var() < 0.3 * (sizes.mean() - 1) and len(sizes) >= 20
    steps = np.diff(cells[~np.isnan(cells)])
    in_order = min(np.mean(steps < 0), np.mean(steps > 0)) < 0.1 * np.mean(steps != 0)
    together = np.sum(steps != 0) < 1.05 * len(sizes)
    gaps = np.diff(distinct)
    # Measurements tie where they crowd; numbers far apart tie only by being the same patient's.
    sparse = np.median(gaps) > 10 * np.gcd.reduce(gaps.astype(np.int64)) and sizes.mean() >= 1.5
    counted = np.mean(gaps == 1) > 0.7 and _is_flat(distinct, sizes)
    numbered = counted or (sparse and distinct[0] >= 100 and _is_flat(distinct, sizes))
    is_label = bool(text or numbered)
    if text and not (regular or together):
        return None
    if fixed and (rich or regular or together or sparse) and (is_label or rich or sparse):
        return is_label, True
    if is_label and sizes.mean() <= 12 and ((together and not in_order) or (sparse and regular)):
        return True, True
    if is_label and sizes.mean() <= 12 and (regular or sparse):
        return True, False
    return None


def find_fixed_pair(sample: CheckedRows, rows: np.ndarray) -> tuple[str, str, np.ndarray] | None:
    """With no identifier at all, two measurements that repeat together, as a patient's do."""
    rows = rows[:_ROWS_LOOKED_AT]
    rich = np.flatnonzero(sample.numeric & (sample.distinct >= 15))[:10].tolist()
    codes = {position: codes_of(sample.values[rows, position]) for position in rich}
    shares = {position: np.bincount(each)[each] / len(rows) for position, each in codes.items()}
    rich = [position for position in rich if np.mean(shares[position] * len(rows) > 1.5) > 0.5]
    best, found = 0.0, None
    for first, second in combinations(rich, 2):
        groups = codes_of(codes[first] * len(rows) + codes[second])
        sizes, starts = (
            np.bincount(groups),
            np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1)),
        )
        # Rows that chance would seldom give a twin, beyond those that they have.
        own = sizes[groups] / len(rows)
        twins = len(rows) * (shares[first] - own) * (shares[second] - own)
        share = np.mean((sizes[groups] > 1) & (sizes[groups] <= 12) & (twins < 0.15))
        pair = sample.values[np.ix_(rows[starts], [first, second])] if share > 0.5 else None
        if pair is None or len(sizes) < 20 or len(sizes) <= best or np.isnan(pair).mean() > 0.05:
            continue
        if abs(correlation(*map(ranks, pair.T))) < 0.6:  # neither is worked out from the other
            best, found = len(sizes), (first, second)
    if found is None:
        return None
    left, right = (codes_of(sample.values[:, position]) for position in found)
    names = [sample.variables[position].name for position in found]
    return names[0], names[1], pd.factorize(left * len(left) + right)[0]


def _is_flat(distinct: np.ndarray, sizes: np.ndarray) -> bool:
    """Spread evenly over their range, with no tails."""
    values = np.repeat(distinct, sizes)
    even = np.linspace(values[0], values[-1], len(values))
    return bool(np.abs(values - even).max() < 0.18 * (values[-1] - values[0]))
