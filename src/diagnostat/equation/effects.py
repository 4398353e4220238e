"""What a fitted equation says: each variable's effect, and one patient's contributions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from diagnostat.equation.contrasts import contrasts
from diagnostat.equation.curves import curve_points
from diagnostat.equation.equation import Equation
from diagnostat.equation.interactions import views
from diagnostat.equation.uncertainty import margins
from diagnostat.families.family import Family
from diagnostat.messages import Note


@dataclass(frozen=True, repr=False)
class Explanation:
    """For each row, `baseline + contributions.sum(axis=1)` is the model's first score.

    That is the log odds; for survival the log cumulative hazard; and for a number the mean.
    """

    baseline: float  # of a patient with every number at its median and every reference level
    contributions: pd.DataFrame  # (n_rows, variables in the model), on the score's scale
    family: Family
    start: str = Note("Typical patient")  # what the baseline is; for trees, their expected score

    @property
    def log_odds(self) -> np.ndarray:
        return self.baseline + self.contributions.to_numpy().sum(axis=1)

    @property
    def risks(self) -> np.ndarray:
        return self.response(self.log_odds)

    def response(self, score: np.ndarray | float) -> np.ndarray:
        """The risk, or the mean. For grades, the risk of any grade above the lowest."""
        if self.family.outcome.classes:
            return expit(score)
        return self.family.response(np.asarray(score))

    def __repr__(self) -> str:
        scale = self.family.facts.score
        return f"Baseline {scale} {self.baseline:.4f}, plus:\n{self.contributions.round(4)}"


def explain_rows(equation: Equation, values: np.ndarray, family: Family) -> Explanation:
    """From cells as `encode` gives them. The equation has one score; see `Equation.for_score`."""
    typical, variables = equation.design.typical, equation.design.variables
    parts = {
        variables[j].name: part - equation.effect(j, typical[[j]])
        for j, part in equation.parts(values).items()
    }
    baseline = float(equation.scores(typical[None])[0])
    return Explanation(baseline, pd.DataFrame(parts, pd.RangeIndex(len(values))), family)


def effects(equation: Equation, ranges: np.ndarray) -> dict[str, pd.Series]:
    """Each variable's `curve_points` over its row of (n_variables, 2) `ranges`, widest first.

    That is in the typical patient's group. Another group's is under a key such as "age, sex = M".
    """
    found = {}
    for j in equation.used:
        name = equation.design.variables[j].name
        for k, view in enumerate(views(equation, j)):
            key = f"{name}, {view.group}" if k else name
            found[key] = curve_points(view.equation, j, tuple(ranges[j]))
    return dict(sorted(found.items(), key=lambda item: -np.ptp(item[1].to_numpy())))


def effect_table(equation: Equation, values: np.ndarray, family: Family) -> pd.DataFrame:
    """Round contrasts among the training rows' `values`, the strongest variable first.

    `estimate` compares `value` with `reference`, and is the family's `effect`. `lower` and
    `upper` are its 95% interval, or NaN if the equation has none. A straight line also has
    `per_unit`. Several diagnoses have rows for each `class`, against the first class. If the
    equation has an interaction, `when` says in which patients a row holds.
    """
    parts = equation.parts_among(values, values)
    strengths = {j: part.var(axis=0).sum() for j, part in parts.items()}
    rows = [
        [equation.design.variables[j].name, *row, view.when]
        for j in sorted(strengths, key=lambda j: -strengths[j])
        for view in views(equation, j)
        for row in _effect_rows(view.equation, j, values[:, j], family.facts.effect.is_ratio)
    ]
    columns = ["variable", "value", "reference", "estimate", "lower", "upper", "per_unit", "curved"]
    table = pd.DataFrame(rows, columns=[*columns, "class", "when"])
    if family.facts.has_effects_by_class:
        table["class"] = [family.outcome.classes[k] for k in table["class"]]
        columns.append("class")
    return table[columns + ["when"] * bool(equation.design.products)]


def _effect_rows(equation: Equation, j: int, cells: np.ndarray, is_ratio: bool) -> Iterator[list]:
    root = equation.root_parts()[1]
    for contrast in contrasts(equation, j, cells):
        places, (first, second) = equation.columns(j, np.array(contrast.cells))
        gaps = np.atleast_1d((first - second) @ equation.coef[places])
        doubts = np.atleast_2d(np.tensordot(first - second, root[places], 1))
        if len(gaps) > 1:
            gaps, doubts = gaps[1:] - gaps[0], doubts[1:] - doubts[0]
        for k, (gap, margin) in enumerate(zip(gaps, margins(doubts), strict=True), 1):
            per_unit = gap / np.subtract(*contrast.cells) if contrast.is_straight else np.nan
            found = np.array([gap, gap - margin, gap + margin, per_unit])
            with np.errstate(over="ignore"):
                found = np.exp(found) if is_ratio else found
            yield [*contrast.labels, *found, contrast.is_curved, k]


def with_steps(table: pd.DataFrame, is_ratio: bool) -> pd.DataFrame:
    """An `effect_table`, in which each straight line is followed by its effect per round step.

    Such a row `is_step`, and compares the step with 0.
    """
    if (lines := table[table["per_unit"].notna()]).empty:
        return table.assign(is_step=False)
    spans = lines["value"].to_numpy(float) - lines["reference"].to_numpy(float)
    steps = np.where(np.abs(spans) == 1, 1.0, 10 ** np.floor(np.log10(np.abs(spans) / 2)))
    ends, shares = lines[["estimate", "lower", "upper"]].to_numpy(), (steps / spans)[:, None]
    estimate, *limits = (ends**shares if is_ratio else ends * shares).T
    lower, upper = np.sort(limits, axis=0)
    found = lines.assign(value=steps, reference=0.0, estimate=estimate, lower=lower, upper=upper)
    both = pd.concat([table.assign(is_step=False), found.assign(is_step=True)[steps != spans]])
    order = pd.factorize(both["variable"])[0]
    return both.iloc[np.argsort(order, kind="stable")].reset_index(drop=True)


def odds_ratios(equation: Equation, values: np.ndarray, family: Family) -> pd.DataFrame:
    """`effect_table`, with `estimate` named for what it is."""
    name = family.facts.effect.column
    return effect_table(equation, values, family).rename(columns={"estimate": name})
