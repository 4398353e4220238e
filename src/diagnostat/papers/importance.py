"""`reproduce importance`: the review's statements about averaging R² over orders of entry."""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations, permutations
from math import factorial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg import block_diag
from sklearn.datasets import load_diabetes

from diagnostat import DataWarning, relative_importance
from diagnostat.messages import Note
from diagnostat.papers.result import AFFIRMED, Claim, Reproduction
from diagnostat.papers.settings import PaperSettings

_PREDICTORS = ["bmi", "bp", "s1", "s2", "s3", "s4", "s5"]  # the serum measures are collinear
_METHODS = ("lmg", "pmvd", "information", "first", "last", "betasq", "pratt")
_ROUNDING = 1e-9
_BLOCKS, _BLOCK_SIZE = 6, 10
_FEW_ROWS, _MANY_COLUMNS, _ACTIVE = 40, 60, 3


def run(settings: PaperSettings) -> Reproduction:
    whole, y = load_diabetes(return_X_y=True, as_frame=True)
    X = whole[_PREDICTORS]
    analyse = partial(relative_importance, random_state=settings.seed, n_jobs=settings.n_jobs)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # of the very limits that are being tried
        hierarchical = analyse(X, y, "hierarchical")
        shares = pd.DataFrame({method: analyse(X, y, method).shares for method in _METHODS})
        shares.insert(1, "joint", hierarchical.joint)
        shares.insert(4, "criticality", analyse(X, y, "criticality", bootstrap=1000).shares)
        definitions = by_definition(X, y)
        rng = np.random.default_rng(settings.seed)
        claims = (
            *_identities(shares, definitions, hierarchical.total),
            _negative_joint(analyse(whole, y, "hierarchical").joint),
            _many_predictors(analyse, rng),
            _few_rows(analyse, rng),
        )
    return Reproduction(
        title=Note("Relative importance by averaging over orders"),
        protocol=Note(
            "The paper is a review with no data. Its statements are tried on seven predictors"
            " of scikit-learn's diabetes data (Efron, Hastie, Johnstone and Tibshirani), and "
            "its two limits on simulated tables."
        ),
        claims=claims,
        titles={
            "predictor": Note("Predictor"),
            "joint": Note("Joint part"),
        },
        tables={
            name: table.rename_axis("predictor").reset_index()
            for name, table in {"shares": shares, "definitions": definitions}.items()
        },
        captions={
            "shares": Note(
                "Shares of R² = {total:.4f}; information is in nats", total=hierarchical.total
            ),
            "definitions": Note("Four methods, each worked out from its own definition"),
        },
    )


def by_definition(X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """The library computes these four once, so it cannot be the witness that they agree."""
    p, centred, outcome = X.shape[1], (X - X.mean()).to_numpy(), (y - y.mean()).to_numpy()
    r2 = {}
    for size in range(p + 1):
        for subset in combinations(range(p), size):
            columns = centred[:, list(subset)]
            fitted = columns @ np.linalg.lstsq(columns, outcome)[0]
            r2[frozenset(subset)] = fitted @ fitted / (outcome @ outcome)

    def gain(j: int, before: Iterable[int]) -> float:
        return r2[frozenset(before) | {j}] - r2[frozenset(before)]

    def level(size: int, j: int, present: bool) -> float:
        return np.mean([v for s, v in r2.items() if len(s) == size and (j in s) == present])

    def shares(j: int) -> dict[str, float]:
        others = [s for s in r2 if j not in s]
        return {
            "lmg": np.mean([gain(j, order[: order.index(j)]) for order in permutations(range(p))]),
            "shapley": sum(
                gain(j, s) * factorial(len(s)) * factorial(p - len(s) - 1) for s in others
            )
            / factorial(p),
            "dominance": np.mean(
                [np.mean([gain(j, s) for s in others if len(s) == size]) for size in range(p)]
            ),
            "hierarchical": np.mean([level(k + 1, j, True) - level(k, j, False) for k in range(p)]),
        }

    return pd.DataFrame(map(shares, range(p)), X.columns)


def _identities(shares: pd.DataFrame, definitions: pd.DataFrame, total: float) -> Iterator[Claim]:
    def gap(a: ArrayLike, b: ArrayLike) -> float:
        return float(np.max(np.abs(np.asarray(a) - np.asarray(b))))

    apart = gap(definitions, shares[["lmg"]])
    yield Claim(
        Note("LMG, the Shapley value, general dominance and the independent part are the same"),
        AFFIRMED,
        Note("they differ from our shares by at most {gap:.0e}", gap=apart),
        apart < _ROUNDING,
    )
    apart = gap(shares["pmvd"], shares["lmg"])
    yield Claim(
        Note("PMVD is a case of the Shapley value"),
        AFFIRMED,
        Note("it differs from the Shapley value of R² by up to {gap:.4f}", gap=apart),
        apart < _ROUNDING,
    )
    sums = shares.sum()
    both = shares[["lmg", "pmvd"]]
    yield Claim(
        Note("LMG and PMVD shares are non-negative and sum to R²"),
        AFFIRMED,
        Note(
            "{lmg:.4f} and {pmvd:.4f} against {total:.4f}",
            lmg=sums["lmg"],
            pmvd=sums["pmvd"],
            total=total,
        ),
        bool((both >= 0).all(axis=None)) and gap(both.sum(), total) < _ROUNDING,
    )
    information = -np.log1p(-total) / 2
    yield Claim(
        Note("Information shares sum to -log(1 - R²) / 2"),
        AFFIRMED,
        Note("{one:.4f} against {other:.4f}", one=sums["information"], other=information),
        gap(sums["information"], information) < _ROUNDING,
    )
    apart = gap(definitions["hierarchical"] + shares["joint"], shares["first"])
    yield Claim(
        Note("A predictor's r² is its independent part plus a joint part"),
        AFFIRMED,
        Note("to within {gap:.0e}", gap=apart),
        apart < _ROUNDING,
    )
    yield Claim(
        Note("Criticality is a probability, not a share of R²"),
        AFFIRMED,
        Note(
            "from {least:.2f} to {most:.2f}, summing to {total:.2f}",
            least=shares["criticality"].min(),
            most=shares["criticality"].max(),
            total=sums["criticality"],
        ),
        bool(shares["criticality"].between(0, 1).all()) and gap(sums["criticality"], total) > 0.01,
    )
    simple = ["first", "last", "betasq"]
    yield Claim(
        Note("Traditional measures fail to share out R² under collinearity"),
        AFFIRMED,
        Note(
            "first sums to {first:.2f}, last to {last:.2f} and betasq to {betasq:.2f}; the "
            "least of Pratt's is {pratt:.2f}",
            first=sums["first"],
            last=sums["last"],
            betasq=sums["betasq"],
            pratt=shares["pratt"].min(),
        ),
        bool(((sums[simple] - total).abs() > _ROUNDING).all()) and shares["pratt"].min() < 0,
    )


def _negative_joint(joint: pd.Series) -> Claim:
    return Claim(
        Note("The joint part can be negative"),
        AFFIRMED,
        Note(
            "among all ten predictors, that of {name} is {joint:.4f}",
            name=joint.idxmin(),
            joint=joint.min(),
        ),
        joint.min() < 0,
    )


def _many_predictors(analyse: partial, rng: np.random.Generator) -> Claim:
    """Uncorrelated blocks play separate games, so the exact answer is known block by block."""
    size, p = _BLOCK_SIZE, _BLOCKS * _BLOCK_SIZE
    among = block_diag(*[0.7 ** np.abs(np.subtract.outer(range(size), range(size)))] * _BLOCKS)
    coef = rng.standard_normal(p)
    with_outcome = among @ coef * np.sqrt(0.7 / (coef @ among @ coef))
    matrix = np.block([[among, with_outcome[:, None]], [with_outcome, 1.0]])
    sampled = analyse(matrix, p, correlation=True)
    blocks = (np.r_[start : start + size, p] for start in range(0, p, size))
    exact = [analyse(matrix[np.ix_(at, at)], size, correlation=True).shares for at in blocks]
    error = np.abs(sampled.shares.to_numpy() - np.concatenate(exact)).max()
    return Claim(
        Note("Beyond about 30 predictors the methods cannot be used"),
        Note("an open limit"),
        Note(
            "for {count} predictors, {orders:,} sampled orders come within {error:.4f} of the"
            " exact shares of R² = {total:.2f}",
            count=p,
            orders=sampled.orders,
            error=error,
            total=sampled.total,
        ),
        error > 0.01 * sampled.total,
    )


def _few_rows(analyse: partial, rng: np.random.Generator) -> Claim:
    X = rng.standard_normal((_FEW_ROWS, _MANY_COLUMNS))
    result = analyse(X, 2 * X[:, :_ACTIVE].sum(axis=1) + rng.standard_normal(_FEW_ROWS))
    ranks = sorted(result.ranks.iloc[:_ACTIVE])
    return Claim(
        Note("With more predictors than rows the methods cannot be used"),
        Note("an open limit, and true of plain R², which is then 1"),
        Note(
            "for {count} predictors and {rows} rows, shares of a held-out ridge R² of "
            "{total:.2f} put the {active} true ones at ranks {ranks}",
            count=_MANY_COLUMNS,
            rows=_FEW_ROWS,
            total=result.total,
            active=_ACTIVE,
            ranks=", ".join(map(str, ranks)),
        ),
        not (result.total > 0 and ranks[-1] <= 2 * _ACTIVE),
    )
