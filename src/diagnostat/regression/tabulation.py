"""Lay a regression's inferences out as tables, in the user's names and steps."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.families.facts import Effect
from diagnostat.regression.inference import Inference
from diagnostat.regression.sample import Sample
from diagnostat.regression.steps import Change
from diagnostat.regression.terms import Factor, by_term

INTERCEPT = "(Intercept)"
ENDS = ("", "_lower", "_upper")


def coefficient_names(sample: Sample) -> pd.Index:
    """A name for each parameter, such as "age", or "age [B]" for the diagnosis B."""
    response = sample.response
    pairs = [(INTERCEPT, label) for label in response.intercepts]
    pairs += [(column.name, label) for column in sample.columns for label in response.classes]
    names = pd.Index([f"{name} [{label}]" if label else name for name, label in pairs], name="term")
    if names.has_duplicates:
        raise DataError(
            "Two terms would both be named {names}. Rename the column, or give it only one spline.",
            names=listing(names[names.duplicated()]),
        )
    return names


def fitted_rows(sample: Sample, inference: Inference) -> list[int]:
    """Where an inference's parameters stand among all the sample's."""
    return [*range(len(sample.response.intercepts)), *sample.response.parameters(inference.kept)]


def estimates(
    sample: Sample, inference: Inference, changes: Mapping[Factor, Change]
) -> dict[str, np.ndarray]:
    """The columns that every table of effects has: a row per parameter, NaN if it is aliased."""
    response, columns, pooled = sample.response, sample.columns, inference.pooled

    def by_column(for_intercepts: object, values: Sequence[object]) -> np.ndarray:
        cells = [for_intercepts] * len(response.intercepts)
        return np.array(cells + [each for each in values for _ in response.classes], dtype=object)

    sizes = [np.prod([changes[f].size for f in c.factors if not f.levels]) for c in columns]
    steps = by_column(1.0, sizes).astype(float)
    found = np.full((6, len(steps)), np.nan)
    found[:, fitted_rows(sample, inference)] = [
        *(pooled.coef, pooled.se, inference.lower, inference.upper),
        *(inference.p, inference.profiled),
    ]
    references = [":".join(f.levels[0] for f in c.factors if f.levels) for c in columns]
    labels = [*response.intercepts, *response.classes * len(columns)]
    return {
        "variable": by_column(INTERCEPT, [column.term for column in columns]),
        **({"class": np.array(labels, dtype=object)} if any(labels) else {}),
        "reference": by_column("", references),
        **dict(zip(("coef", "se", "lower", "upper", "p"), found, strict=False)),
        "interval": np.select([found[5] == 1, found[5] == 0], ["profile", "Wald"], ""),
        "step": steps,
        **_per_step(response.facts.effect, found[[0, 2, 3]], steps),
    }


def _per_step(effect: Effect, limits: np.ndarray, steps: np.ndarray) -> dict[str, np.ndarray]:
    with np.errstate(over="ignore"):
        effects = np.exp(limits * steps) if effect.is_ratio else limits * steps
    return {effect.column + end: each for end, each in zip(ENDS, effects, strict=True)}


def coefficient_table(
    sample: Sample,
    whole: Inference,
    alone: Mapping[str, Inference] | None,
    changes: Mapping[Factor, Change],
) -> pd.DataFrame:
    response, names = sample.response, coefficient_names(sample)
    table = estimates(sample, whole, changes)
    spreads, inflation, missing = np.full((3, len(names)), np.nan)
    for row, by_fit in (
        (spreads, [fit.spreads for fit in whole.fits]),
        (inflation, [np.square(fit.inverse_factor).sum(axis=1) for fit in whole.fits]),
    ):
        row[response.parameters(whole.kept)] = np.mean(by_fit, axis=0).repeat(len(response.classes))
    if response.survey or response.is_split:
        own = [response.spread(cells) for cells in sample.matrix(whole.kept, 0).T]
        spreads[response.parameters(whole.kept)] = np.repeat(own, len(response.classes))
    scale = response.spread(response.y) if response.facts.is_amount else 1.0
    table |= {"standardised": table["coef"] * spreads / scale, "vif": inflation}
    if len(whole.fits) > 1:
        missing[fitted_rows(sample, whole)] = whole.pooled.missing_share
        table["missing_share"] = missing
    if alone is not None:
        single = np.full((4, len(names)), np.nan)
        for each in alone.values():
            found = np.array([each.pooled.coef, each.lower, each.upper, each.p])
            single[:, response.parameters(each.kept)] = found[:, len(response.intercepts) :]
        effects = _per_step(response.facts.effect, single[:3], table["step"])
        for key, cells in {"coef": single[0], **effects, "p": single[3]}.items():
            table[f"univariable_{key}"] = cells
    return pd.DataFrame(table, names)


def joint_test_table(
    sample: Sample, whole: Inference, alone: Mapping[str, Inference] | None
) -> pd.DataFrame:
    """Each term's joint test, and Fox and Monette's generalised variance inflation."""
    place = {position: at for at, position in enumerate(whole.kept)}
    roots = np.array([fit.inverse_factor for fit in whole.fits])
    both = [each @ each.mT for each in (roots, np.linalg.inv(roots).mT)]
    rows = {}
    for term, owned in by_term(sample.columns, whole.kept).items():
        at = np.array([place[position] for position in owned])
        inflation = np.prod([np.linalg.det(each[:, at[:, None], at]) for each in both], axis=0)
        rows[term] = {**vars(whole.tests[term]), "gvif": inflation.mean()}
        if alone is not None:
            rows[term]["univariable_p"] = alone[term].tests[term].p if term in alone else np.nan
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("variable")
