"""The penalties by name, and how columns are grouped and weighted under them."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing, require_choice
from diagnostat.linear.penalized.kernels.state import BRIDGE, COMPOSITE, NORM, Shape
from diagnostat.messages import Note

PENALTIES = (
    "lasso",
    "mcp",
    "scad",
    "group_lasso",
    "group_mcp",
    "group_scad",
    "composite_mcp",
    "group_bridge",
)
_NEVER = 1e150  # a radius that no coefficient reaches
# The default gamma, and the open interval that it must lie in.
_GAMMA = {"mcp": (3.0, 1.0, np.inf), "scad": (3.7, 2.0, np.inf), "bridge": (0.5, 0.0, 1.0)}

Labels: TypeAlias = Collection[Hashable]
Groups: TypeAlias = Labels | Mapping[str, Hashable | Sequence[str]] | None
GroupWeights: TypeAlias = Mapping[Hashable, float] | Collection[float] | None


def penalty_shape(scale: float, penalty: str, gamma: float | None, alpha: float) -> Shape:
    """`scale` is the datafit's `concavity_scale`."""
    require_choice(Note("penalty"), penalty, PENALTIES)
    if not (isinstance(alpha, Real) and 0 < alpha <= 1):
        raise DataError(
            "`alpha` is {value!r}. Give a share above 0 and at most 1 (no ridge).", value=alpha
        )
    curve = penalty.split("_")[-1]
    default, low, high = _GAMMA.get(curve, (0.0, -np.inf, np.inf))
    low = 0.0 if penalty == "composite_mcp" else low
    gamma = default if gamma is None else gamma
    if not (isinstance(gamma, Real) and low < gamma < high):
        raise DataError(
            "`gamma` is {value!r}. For {penalty}, give one in ({low:g}, {high:g}).",
            value=gamma,
            penalty=penalty,
            low=low,
            high=high,
        )
    onset, knee = {"mcp": (0.0, scale * gamma), "scad": (scale, scale * gamma)}.get(
        curve, (_NEVER, 2 * _NEVER)
    )
    return Shape(
        kind={"composite_mcp": COMPOSITE, "group_bridge": BRIDGE}.get(penalty, NORM),
        onset=onset,
        knee=knee,
        gamma=gamma,
        sparse_share=alpha,
        ridge_share=(1.0 - alpha) / scale,
        levels_off=alpha == 1 and knee < _NEVER,
    )


def as_lasso(bridge: Shape) -> Shape:
    """A group bridge with its exponent raised to 1."""
    kept = ("kind", "onset", "knee", "sparse_share", "ridge_share")
    return Shape(gamma=1.0, **{name: getattr(bridge, name) for name in kept})


@dataclass(frozen=True)
class Grouping:
    """Columns sorted into the solver's groups. The unpenalised ones form the first group."""

    order: np.ndarray  # (n_columns,), original positions
    bounds: np.ndarray  # (n_groups + 1,), into `order`
    weights: np.ndarray  # (n_groups,); NaN stands for the default, which depends on the rows


def group_columns(
    n_columns: int, penalty: str, labels: Labels | None, weights: GroupWeights
) -> Grouping:
    """Under lasso, MCP and SCAD each column stands alone, with its label's weight."""
    numbers, names = _number_groups(n_columns, labels)
    by_column = _weights_by_group(names, weights)[numbers]
    if "_" not in penalty:
        numbers = np.arange(n_columns)
    numbers = np.where(by_column == 0, -1, numbers)
    order = np.argsort(numbers, kind="stable")
    starts = np.flatnonzero(np.diff(numbers[order], prepend=-2))
    return Grouping(order, np.append(starts, n_columns), by_column[order[starts]])


def _number_groups(n_columns: int, labels: Labels | None) -> tuple[np.ndarray, Labels]:
    if labels is None:
        return np.arange(n_columns), range(n_columns)
    if not (isinstance(labels, np.ndarray) and labels.dtype.kind in "iu"):
        labels = np.fromiter(labels, dtype=object)
    if labels.shape != (n_columns,):
        raise DataError(
            "`groups` has {labels} labels for {columns} columns. Give one each.",
            labels=len(labels),
            columns=n_columns,
        )
    numbers, names = pd.factorize(labels, sort=True)
    if numbers.min() < 0:
        raise DataError(
            "`groups` has no label for column {number}. Give it one.", number=numbers.argmin() + 1
        )
    return numbers, names


def _weights_by_group(names: Labels, weights: GroupWeights) -> np.ndarray:
    values = np.full(len(names), np.nan)
    if weights is None:
        return values
    if isinstance(weights, Mapping | pd.Series):
        position = {name: number for number, name in enumerate(names)}
        unknown = [name for name in dict(weights) if name not in position]
        if unknown:
            raise DataError(
                "`group_weights` names {unknown}, but the groups are {names}.",
                unknown=listing(unknown),
                names=listing(names),
            )
        given = np.array(list(dict(weights).values()), dtype=float)
        values[[position[name] for name in dict(weights)]] = given
    else:
        values = given = np.array(weights, dtype=float)
        if given.shape != (len(names),):
            raise DataError(
                "`group_weights` has {values} values for {groups} groups. Give one for each, in "
                "sorted label order, or a mapping.",
                values=given.size,
                groups=len(names),
            )
    if not np.all(np.isfinite(given) & (given >= 0)):
        raise DataError("`group_weights` must be finite and at least 0, which means unpenalised.")
    return values
