"""Every held-out prediction, as the table in held_out.csv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from diagnostat.families.family import Family
from diagnostat.study.nested import RECOMMENDED, HeldOut


def held_out_table(
    family: Family, models: Sequence[str], validation: HeldOut, rows: np.ndarray
) -> pd.DataFrame:
    """`rows` are the cohort's positions in its table. A challenger's later repeats are blank."""
    chosen = validation.predictions[RECOMMENDED]
    repeats = len(chosen.folds)
    columns = {
        "row": np.tile(rows + 1, repeats),
        "repeat": np.repeat(np.arange(1, repeats + 1), len(chosen.y)),
        "fold": chosen.folds.ravel() + 1,
        **{key: np.tile(cells, repeats) for key, cells in _observed(family, chosen.y).items()},
    }
    for name in (*models, RECOMMENDED):
        scores = np.concatenate(validation.predictions[name].scores)
        columns |= {name + key: cells for key, cells in family.columns(scores).items()}
    columns |= {key: values.ravel() for key, values in chosen.cutoffs.items()}
    return pd.DataFrame({key: pd.Series(cells) for key, cells in columns.items()})


def _observed(family: Family, y: np.ndarray) -> dict[str, np.ndarray]:
    outcome, strata = family.outcome, family.strata(y)
    if outcome.event is not None:
        rivals = {"competing": y[:, 2].astype(int)} if outcome.competing else {}
        return ({"time": y[:, 0]} if outcome.time else {}) | {"event": strata} | rivals
    return {"observed": np.array(outcome.classes, dtype=object)[strata] if outcome.classes else y}
