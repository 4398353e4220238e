"""Interactions: products of the strongest variables, kept as far as the evidence is for them.

Most clinical tables show none, and there they only add noise. So the prior favours none, and
leaves room both for many small ones and for a single large one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from diagnostat.bayes.basis import Basis, ShapeKind
from diagnostat.bayes.quadratic import freedom
from diagnostat.bayes.whitening import Whitened
from diagnostat.tables.design.terms import Term

_FEWEST_ROWS = 10  # in which a factor or a product differs from its usual value
_MOST_FACTORS, _MOST_PRODUCTS = 10, 10
_SPREADS = np.array([0.3, 0.6, 1.2])  # standard deviations of the sum of many small products
_SINGLE = 0.3  # that of a single large one
_ODDS_OF_NONE, _ODDS_OF_SPREADS, _ODDS_OF_SINGLE = 8.0, np.array([1.0, 0.4, 0.1]), 1.0
_LEAST_GAIN = 0.5  # in twice the log-likelihood, as expected of a product that is kept
_WIDEST = 4.0  # a standardised factor's range, which limits one that few patients have


class Additive(NamedTuple):
    """The fit without products."""

    basis: Basis
    variances: np.ndarray
    coef: np.ndarray
    noise: float
    residuals: np.ndarray  # (n_rows, n_scores), weighted
    curvature: np.ndarray


class Pairs(NamedTuple):
    basis: Basis  # with a further term, and a further shape, for each product
    variances: np.ndarray  # of those shapes


class _Factor(NamedTuple):
    """A level, or a number as a straight line between its outer knots."""

    term: Term
    places: np.ndarray  # of the additive terms whose sum it is
    strength: float  # the standard deviation of its part of the index


def likely_pairs(fit: Additive, values: np.ndarray) -> Pairs | None:
    factors = _strongest(fit.basis, fit.coef)
    if len(factors) < 2:
        return None
    columns = np.array([fit.basis.matrix[:, each.places].sum(axis=1) for each in factors])
    spreads = np.maximum(columns.std(axis=1), np.ptp(columns, axis=1) / _WIDEST)
    unusual = (columns != np.median(columns[:, : _odd(columns.shape[1])], axis=1)[:, None]) * 1.0
    owners = np.array([each.term.variable for each in factors])
    allowed = (unusual @ unusual.T >= _FEWEST_ROWS) & (owners[:, None] != owners)
    first, second = np.nonzero(np.triu(allowed))
    if not len(first):
        return None
    standard, strengths = columns / spreads[:, None], np.array([f.strength for f in factors])
    shares = strengths[first] * strengths[second]
    precisions, pulls = _information(fit, standard[first] * standard[second] * fit.noise**0.5)
    kept, variances = _weighed(precisions, pulls, shares / shares.sum())
    if not len(kept):
        return None
    chosen = [(factors[first[k]], factors[second[k]]) for k in kept]
    units = spreads[first[kept]] * spreads[second[kept]]
    return Pairs(_extended(fit.basis, chosen, values), fit.noise * variances / units**2)


def _odd(count: int) -> int:
    """So that a median is one of the values."""
    return count - 1 + count % 2


def _strongest(basis: Basis, coef: np.ndarray) -> list[_Factor]:
    """A variable whose blanks have a term of their own is left out."""
    design, coef = basis.design, coef.reshape(len(coef), -1)
    is_level = np.array([bool(each.levels) for each in design.variables])[design.owners]
    starts = np.flatnonzero((np.diff(design.owners, prepend=-1) > 0) | is_level)
    bounds, variances = np.append(starts, len(coef)), np.zeros(len(starts))
    for each in coef.T:
        parts = sparse.csr_array((each, np.arange(len(each)), bounds)) @ basis.matrix.T
        variances += np.einsum("ij,ij->i", parts, parts) / len(basis.matrix)
    variances[np.isin(design.owners[starts], design.blank_terms)] = 0.0
    found = []
    for k in np.argsort(-variances, kind="stable")[: min(_MOST_FACTORS, np.sum(variances > 0))]:
        first, last = design.terms[bounds[k]], design.terms[bounds[k + 1] - 1]
        term = Term(first.variable, first.level, first.low, last.high)
        found.append(_Factor(term, np.arange(bounds[k], bounds[k + 1]), variances[k] ** 0.5))
    return found


def _information(fit: Additive, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each score, the products' precision and pull, with the additive terms free to adjust."""
    terms, precisions = Whitened(fit.basis, fit.variances).matrix, []
    for weight in fit.curvature.T + 1e-12:
        root, share = np.sqrt(weight), weight / weight.sum()
        own, new = terms.T - (share @ terms)[:, None], products - (products @ share)[:, None]
        own *= root
        new *= root
        cross, factor = own @ new.T, cho_factor(own @ own.T + np.eye(len(own)), check_finite=False)
        precisions.append(new @ new.T - cross.T @ cho_solve(factor, cross, check_finite=False))
    return np.array(precisions), (products @ fit.residuals).T


def _weighed(
    precisions: np.ndarray, pulls: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The products to keep, and each one's expected square as its prior variance."""
    root, free = np.sqrt(shares), freedom(len(pulls))
    sizes, axes = np.linalg.eigh(precisions * root * root[:, None])
    turned = np.einsum("kij,ki->kj", axes, pulls * root)
    doubts = 1 / (_SPREADS[:, None, None] ** -2 + sizes.clip(0))  # (n_spreads, n_scores, n_axes)
    many = np.sum(turned**2 * doubts + free * np.log(doubts / _SPREADS[:, None, None] ** 2), (1, 2))
    own = np.diagonal(precisions, axis1=1, axis2=2).clip(0)
    doubt = 1 / (_SINGLE**-2 + own)
    single = np.sum(pulls**2 * doubt + free * np.log(doubt / _SINGLE**2), axis=0)
    odds = np.concatenate([[_ODDS_OF_NONE], _ODDS_OF_SPREADS, _ODDS_OF_SINGLE * shares])
    chances = softmax(np.log(odds) + np.concatenate([[0.0], many, single]) / 2)
    if chances[0] > 0.5:
        return np.zeros(0, dtype=np.intp), np.zeros(0)
    of_many, of_single = np.split(chances[1:], [len(_SPREADS)])
    means = root * np.einsum("kij,skj->ski", axes, turned * doubts)
    spread = shares * np.einsum("kij,skj->ski", axes**2, doubts)
    mean = np.tensordot(of_many, means, 1) + of_single * pulls * doubt
    squares = np.tensordot(of_many, means**2 + spread, 1) + of_single * (
        (pulls * doubt) ** 2 + doubt
    )
    gains = np.sum(mean**2 * own, axis=0)
    kept = np.argsort(-gains, kind="stable")[: min(_MOST_PRODUCTS, np.sum(gains > _LEAST_GAIN))]
    return kept, squares.mean(axis=0)[kept]


def _extended(basis: Basis, pairs: list[tuple[_Factor, _Factor]], values: np.ndarray) -> Basis:
    """A term is centred on the typical patient, and its shape on the means."""
    design, n_terms, terms = basis.design, len(basis.means), []
    shapes = np.vstack([np.zeros((n_terms, len(pairs))), np.eye(len(pairs))])
    for k, pair in enumerate(pairs):
        own, other = sorted(pair, key=lambda each: (each.term.is_indicator, each.term.variable))
        terms.append(replace(own.term, times=other.term))
        for one, partner in (pair, pair[::-1]):
            overlap = sum(design.terms[place].low for place in partner.places[1:])
            mean = basis.means[partner.places].sum() - overlap
            shapes[one.places, k] = design.centre(partner.term) - mean
    design = design.with_terms([*design.terms, *terms])
    matrix = design.matrix(values)
    means = matrix.mean(axis=0)
    matrix -= means
    additive = sparse.vstack([basis.shapes, sparse.csc_array((len(pairs), len(basis.kinds)))])
    return Basis(
        design,
        matrix,
        means,
        sparse.hstack([additive, sparse.csc_array(shapes)], format="csc"),
        np.append(basis.kinds, [ShapeKind.PAIR] * len(pairs)),
        np.append(basis.owners, [term.variable for term in terms]),
    )
