"""A CatBoost model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from diagnostat.families.family import Intercept, with_intercept
from diagnostat.runtime.optional import require_catboost
from diagnostat.tables.design.terms import Design

if TYPE_CHECKING:
    from catboost import CatBoost, Pool


@dataclass(frozen=True)
class Boosted:
    design: Design
    booster: "CatBoost | bytes"  # as it was stored, where CatBoost is not installed
    offset: Intercept  # the scores that boosting started from

    def scores(self, values: np.ndarray) -> np.ndarray:
        require_catboost()
        assert not isinstance(self.booster, bytes)
        index = self.booster.predict(as_pool(self.design, values), thread_count=1)
        return with_intercept(self.offset, index)


def pool_owners(design: Design) -> list[int]:
    """The variable of each of a pool's columns."""
    return [*_given(design), *design.blank_terms]


def _given(design: Design) -> list[int]:
    return np.unique(design.owners).tolist()


def as_pool(design: Design, values: np.ndarray, **targets: np.ndarray) -> "Pool":
    """The imputed variables that have a term, then the design's terms for blanks.

    CatBoost gets level codes as categories. Two levels need no such handling.
    """
    from catboost import Pool

    given, blanks = _given(design), np.isnan(values[:, design.blank_terms])
    cells = np.column_stack([design.impute(values)[:, given], blanks])
    coded = [k for k, j in enumerate(given) if len(design.variables[j].levels) > 2]
    if not coded:
        return Pool(cells.astype(np.float32), thread_count=1, **targets)
    frame = pd.DataFrame(cells.astype(np.float32, order="F"), copy=False)
    frame.isetitem(coded, cells[:, coded].astype(int))  # `astype` would take every column apart
    return Pool(frame, cat_features=coded, thread_count=1, **targets)
