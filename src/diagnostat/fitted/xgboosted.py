"""An XGBoost model, kept as the library's own JSON so that a file opens without the library."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from diagnostat.families.family import Intercept, with_intercept
from diagnostat.runtime.optional import require_xgboost
from diagnostat.tables.design.terms import Design

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix

_LARGEST = float(np.finfo(np.float32).max)  # XGBoost works in single precision


@dataclass(frozen=True)
class XgBoosted:
    design: Design
    content: bytes
    offset: Intercept  # the scores that boosting started from

    @cached_property
    def booster(self) -> "Booster":
        require_xgboost()
        from xgboost import Booster

        return Booster({"nthread": 1, "verbosity": 0}, model_file=bytearray(self.content))

    def scores(self, values: np.ndarray) -> np.ndarray:
        index = self.booster.predict(as_dmatrix(self.design.matrix(values)), output_margin=True)
        return with_intercept(self.offset, index.astype(float))


def as_dmatrix(X: np.ndarray) -> "DMatrix":
    from xgboost import DMatrix

    return DMatrix(np.clip(X, -_LARGEST, _LARGEST), nthread=1)
