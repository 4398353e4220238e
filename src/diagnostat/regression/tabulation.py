"""Lay a regression's inferences out as tables, in the user's names and steps."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from diagnostat.errors import DataError, listing
from diagnostat.regression.inference import Inference
from diagnostat.regression.result import INTERCEPT
from diagnostat.regression.sample import Sample
from diagnostat.regression.terms import Column, by_term
from diagnostat.regression.wording import Narrator


def coefficient_names(columns: Sequence[Column]) -> pd.Index:
    names = pd.Index([INTERCEPT, *(column.name for column in columns)], name="term")
    if names.has_duplicates:
        raise DataError(
            f"Two terms would both be named {listing(names[names.duplicated()])}. Rename the "
            "column, or give it only one spline."
        )
    return names


def coefficient_table(
    sample: Sample, whole: Inference, alone: Mapping[str, Inference] | None, narrator: Narrator
) -> pd.DataFrame:
    columns, y, binary = sample.columns, sample.response.y, sample.response.binary
    names = coefficient_names(columns)
    effect = "odds_ratio" if binary else "difference"
    steps = np.ones(len(names))
    for row, column in enumerate(columns, 1):
        steps[row] = np.prod([narrator.changes[f].size for f in column.factors if not f.levels])

    def placed(values: np.ndarray) -> np.ndarray:
        """The intercept's value and the kept columns', with NaN for the aliased."""
        full = np.full(len(names), np.nan)
        full[[0, *(position + 1 for position in whole.kept)]] = values
        return full

    def effects(prefix: str, *per_unit: np.ndarray) -> dict[str, np.ndarray]:
        with np.errstate(over="ignore"):
            scaled = [np.exp(each * steps) if binary else each * steps for each in per_unit]
        ends = ("", "_lower", "_upper")
        return {f"{prefix}{effect}{end}": each for end, each in zip(ends, scaled, strict=True)}

    pooled = whole.pooled
    coef, lower, upper = placed(pooled.coef), placed(whole.lower), placed(whole.upper)
    spreads = np.mean([fit.spreads for fit in whole.fits], axis=0) / (
        1 if binary else y.std(ddof=1)
    )
    inflation = np.mean([np.square(fit.inverse_factor).sum(axis=1) for fit in whole.fits], axis=0)
    profiled = placed(whole.profiled)
    table = {
        "variable": [INTERCEPT, *(column.term for column in columns)],
        "comparison": ["", *map(narrator.comparison, columns)],
        "reference": ["", *(":".join(f.levels[0] for f in c.factors if f.levels) for c in columns)],
        "coef": coef,
        "se": placed(pooled.se),
        "lower": lower,
        "upper": upper,
        "p": placed(whole.p),
        "interval": np.select([profiled == 1, profiled == 0], ["profile", "Wald"], ""),
        "standardised": coef * placed(np.append(np.nan, spreads)),
        "vif": placed(np.append(np.nan, inflation)),
        "step": steps,
        **effects("", coef, lower, upper),
    }
    if len(whole.fits) > 1:
        table["missing_share"] = placed(pooled.missing_share)
    if alone is not None:
        single = np.full((4, len(names)), np.nan)
        for each in alone.values():
            found = np.array([each.pooled.coef, each.lower, each.upper, each.p])
            single[:, [position + 1 for position in each.kept]] = found[:, 1:]
        table |= {
            "univariable_coef": single[0],
            **effects("univariable_", *single[:3]),
            "univariable_p": single[3],
        }
    limits = np.column_stack([table[f"{effect}{end}"] for end in ("", "_lower", "_upper")])
    table["sentence"] = [
        narrator.intercept(coef[0], lower[0], upper[0], sample.values),
        *(
            f"{column.name} is aliased, so its own effect cannot be estimated."
            if position in whole.aliased
            else narrator.effect(column, *limits[position + 1])
            for position, column in enumerate(columns)
        ),
    ]
    return pd.DataFrame(table, index=names)


def joint_test_table(
    sample: Sample, whole: Inference, alone: Mapping[str, Inference] | None
) -> pd.DataFrame:
    """Each term's joint test, and Fox and Monette's generalised variance inflation."""
    place = {position: at for at, position in enumerate(whole.kept)}
    factors = [(fit.inverse_factor, np.linalg.inv(fit.inverse_factor).T) for fit in whole.fits]
    rows = {}
    for term, owned in by_term(sample.columns, whole.kept).items():
        at = [place[position] for position in owned]
        inflation = [np.prod([np.linalg.det(f[at] @ f[at].T) for f in pair]) for pair in factors]
        rows[term] = {**vars(whole.tests[term]), "gvif": np.mean(inflation)}
        if alone is not None:
            rows[term]["univariable_p"] = alone[term].tests[term].p if term in alone else np.nan
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("variable")
