"""SMOTE, ENN and SMOTEENN as imbalanced-learn samplers."""

import warnings
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from imblearn import over_sampling, under_sampling
from imblearn.base import BaseSampler
from imblearn.over_sampling.base import BaseOverSampler
from imblearn.utils import check_sampling_strategy
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import validate_data

from diagnostat.errors import DataError, DataWarning, option, require_choice, require_count
from diagnostat.imbalance import steps
from diagnostat.imbalance.containers import DeclaredColumns, as_table, from_cells, to_cells
from diagnostat.imbalance.steps import ENN_NEIGHBOURS, SMOTE_NEIGHBOURS, Resampled
from diagnostat.tables.design.features import require_variation, target
from diagnostat.tables.typing.variables import level_name
from diagnostat.validation.folds import RandomState, as_generator

SamplingStrategy = str | float | Collection[Hashable] | Callable[[np.ndarray], dict[Hashable, int]]


@dataclass(kw_only=True, eq=False, repr=False)
class _Sampler(BaseSampler):
    """Takes arrays or frames to `steps` and back.

    imbalanced-learn's own `fit_resample` refuses text columns, and casts the result to the
    input's types, which truncates interpolated integers.
    """

    sampling_strategy: SamplingStrategy = "auto"
    categorical_features: DeclaredColumns = None
    random_state: RandomState = 0
    n_jobs: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> "_Sampler":
        """Resample, and keep only the fitted attributes."""
        self.fit_resample(X, y)
        return self

    def fit_resample(
        self, X: ArrayLike, y: ArrayLike
    ) -> tuple[pd.DataFrame | np.ndarray, pd.Series | np.ndarray]:
        """The remaining real rows in their order, then the synthetic rows; and their labels."""
        table = as_table(X, self.categorical_features)
        validate_data(self, table, skip_check_array=True)
        cells, categorical = to_cells(table, self.categorical_features)
        outcome = target(y, len(cells))
        codes, classes = self._encode_classes(outcome)
        rows = self._resample(cells, categorical, codes, classes)

        self.class_counts_ = {
            step: dict(zip(classes, counts, strict=True)) for step, counts in rows.counts.items()
        }
        self.source_rows_, self.synthetic_, self.notes_ = rows.source, rows.synthetic, rows.notes
        for note in rows.notes:
            warnings.warn(note, DataWarning, stacklevel=2)

        X_new = from_cells(table, rows)
        if not isinstance(y, pd.Series | pd.DataFrame):
            return X_new, outcome[rows.source]
        y_new = y.take(rows.source)
        if isinstance(X_new, pd.DataFrame):
            return X_new, y_new.set_axis(X_new.index)
        return X_new, y_new.reset_index(drop=True) if "SMOTE" in rows.counts else y_new

    def _fit_resample(
        self, X: ArrayLike, y: ArrayLike
    ) -> tuple[pd.DataFrame | np.ndarray, pd.Series | np.ndarray]:
        return self.fit_resample(X, y)

    def _resample(
        self, cells: np.ndarray, categorical: np.ndarray, codes: np.ndarray, classes: list[Hashable]
    ) -> Resampled:
        raise NotImplementedError

    @staticmethod
    def _encode_classes(outcome: np.ndarray) -> tuple[np.ndarray, list[Hashable]]:
        codes, classes = pd.factorize(outcome, sort=True)
        if classes.dtype.kind not in "biu" and type_of_target(classes[:20]) == "continuous":
            raise DataError("Unknown label type: continuous. Give y a class for each row.")
        require_variation(classes)
        return codes, classes.tolist()

    def _strategy(
        self, codes: np.ndarray, classes: list[Hashable], strategy: SamplingStrategy
    ) -> list[int | None]:
        """What imbalanced-learn's reading of a strategy gives each class; None if it is omitted."""
        try:
            self.sampling_strategy_ = check_sampling_strategy(
                strategy, np.array(classes)[codes], self._sampling_type
            )
        except ValueError as error:
            raise DataError(
                "`sampling_strategy` cannot be {value!r}. {why}", value=strategy, why=str(error)
            ) from error
        if self.sampling_strategy_ is None:
            raise DataError(
                "There is no `sampling_strategy` {value!r}. Try 'auto'.", value=strategy
            )
        return [self.sampling_strategy_.get(label) for label in classes]

    def _additions(self, codes: np.ndarray, classes: list[Hashable]) -> list[int]:
        additions = [extra or 0 for extra in self._strategy(codes, classes, self.sampling_strategy)]
        if any(extra % 1 for extra in additions):
            raise DataError("`sampling_strategy` must give each class a whole number of rows.")
        return list(map(int, additions))

    def _seed(self) -> int:
        state = self.random_state
        if isinstance(state, Integral):
            if not 0 <= int(state) < 2**32:
                raise DataError(
                    "`random_state` is {value}. Give a number from 0 to 2**32 - 1.", value=state
                )
            return int(state)
        if isinstance(state, np.random.RandomState):
            return int(state.randint(2**31 - 1))
        return int(as_generator(state).integers(2**31 - 1))

    def _count(self, keyword: str) -> int:
        require_count(keyword, getattr(self, keyword), 1)
        return int(getattr(self, keyword))

    def _is_unanimous(self) -> bool:
        require_choice(option("kind_sel"), self.kind_sel, ("mode", "all"))
        return self.kind_sel == "all"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class SMOTE(_Sampler, over_sampling.SMOTE):
    """Add synthetic rows between neighbouring rows of a small class (Chawla et al., 2002).

    Distances are in standard deviations, and a differing category counts as one. Text,
    categorical and two-valued columns take the nearer parent's level. On standardised numbers
    without ties, a seed gives the same rows as imbalanced-learn's `SMOTE`.

    Parameters
    ----------
    sampling_strategy : "auto" raises every class to the largest; a float is the minority's
        size as a share of the majority's; a dict gives each class's size.
    k_neighbors : the neighbours to draw from. Lowered, with a warning, for a class too small.
    categorical_features : names, positions or a mask of numeric columns that hold category codes.
    random_state : the seed; None takes a fresh one.
    n_jobs : threads; None is every core. It never changes the result.

    Attributes
    ----------
    class_counts_ : step -> class -> rows, from "input" on.
    synthetic_ : whether each returned row is synthetic.
    source_rows_ : each returned row's position in the input, or its nearer parent's.
    notes_ : the warnings that were given.
    """

    k_neighbors: int = SMOTE_NEIGHBOURS

    def _resample(
        self, cells: np.ndarray, categorical: np.ndarray, codes: np.ndarray, classes: list[Hashable]
    ) -> Resampled:
        return steps.smote(
            steps.begin(cells, categorical, codes, list(map(level_name, classes))),
            self._additions(codes, classes),
            self._count("k_neighbors"),
            seed=self._seed(),
            n_jobs=self.n_jobs,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class ENN(_Sampler, under_sampling.EditedNearestNeighbours):
    """Remove rows that their nearest neighbours contradict (Wilson, 1972).

    Distances, the other parameters and the attributes are as in `SMOTE`. `random_state` only
    chooses among equally near rows. `sample_indices_` holds the positions of the rows kept.

    Parameters
    ----------
    sampling_strategy : the classes to clean. "auto" is the largest; also "all", "not minority"
        or a list of labels.
    n_neighbors : the neighbours that vote.
    kind_sel : "mode" removes a row when more than half of them are of another class; "all",
        imbalanced-learn's default, when any is.
    """

    n_neighbors: int = ENN_NEIGHBOURS
    kind_sel: str = "mode"

    def _resample(
        self, cells: np.ndarray, categorical: np.ndarray, codes: np.ndarray, classes: list[Hashable]
    ) -> Resampled:
        rows = steps.begin(cells, categorical, codes, list(map(level_name, classes)))
        strategy = self.sampling_strategy
        if isinstance(strategy, str) and strategy in ("auto", "majority"):
            rows, majority = steps.classes_to_clean(rows, "majority")
            strategy = [classes[code] for code in majority]
        named = self._strategy(codes, classes, strategy)
        rows = steps.enn(
            rows,
            [code for code, size in enumerate(named) if size is not None],
            self._count("n_neighbors"),
            self._is_unanimous(),
            seed=self._seed(),
            n_jobs=self.n_jobs,
        )
        self.sample_indices_ = rows.source
        return rows


@dataclass(kw_only=True, eq=False, repr=False)
class SMOTEENN(_Sampler, BaseOverSampler):
    """`SMOTE`, then `ENN` on the class that was the majority before (after Batista et al., 2004).

    Both steps measure distance in the real rows' standard deviations. The parameters and
    attributes are those of the two samplers; `sampling_strategy` is `SMOTE`'s.

    Parameters
    ----------
    clean : "majority" or "all". imbalanced-learn's rule is `clean="all", kind_sel="all"`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> sampler = SMOTEENN().fit(*load_wine(return_X_y=True))
    >>> sampler.class_counts_["SMOTE"]
    {0: 71, 1: 71, 2: 71}
    """

    k_neighbors: int = SMOTE_NEIGHBOURS
    n_neighbors: int = ENN_NEIGHBOURS
    clean: str = "majority"
    kind_sel: str = "mode"

    def _resample(
        self, cells: np.ndarray, categorical: np.ndarray, codes: np.ndarray, classes: list[Hashable]
    ) -> Resampled:
        return steps.smote_enn(
            cells,
            categorical,
            codes,
            seed=self._seed(),
            n_jobs=self.n_jobs,
            labels=list(map(level_name, classes)),
            additions=self._additions(codes, classes),
            k_neighbors=self._count("k_neighbors"),
            n_neighbors=self._count("n_neighbors"),
            clean=self.clean,
            unanimous=self._is_unanimous(),
        )
