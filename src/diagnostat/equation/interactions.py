"""A variable's effect where it depends on others: an additive equation for each group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from diagnostat.equation.equation import Equation
from diagnostat.tables.design.terms import Design, Term


class View(NamedTuple):
    """One variable's effect in some patients. With no interaction, that is in them all."""

    equation: Equation  # only its differences between that variable's values mean anything
    group: str = ""  # such as "sex = M", if the variable has a view for each of several groups
    typical: str = ""  # the values of any variables whose own groups this one forms

    @property
    def when(self) -> str:
        return ", ".join(filter(None, self[1:]))


class _Group(NamedTuple):
    cell: float
    text: str


def views(equation: Equation, position: int) -> list[View]:
    """The typical patient's first, and then with each other group of each partner in turn."""
    design = equation.design
    pairs = [term.factors for term in design.products.values()]
    partners = [other for own, other in pairs if own.variable == position]
    formed = [own for own, other in pairs if other.variable == position]
    if not (partners or formed):
        return [View(equation)]
    every = _groups_by_variable(design, partners + formed)
    groups = {factor.variable: every[factor.variable] for factor in partners}
    typical = ", ".join(each[0].text for j, each in every.items() if j not in groups)
    usual = {j: each[0] for j, each in groups.items()}
    chosen = [usual, *(usual | {j: other} for j, each in groups.items() for other in each[1:])]
    return [
        View(
            _folded(equation, position, {j: group.cell for j, group in each.items()}),
            ", ".join(group.text for group in each.values()),
            typical,
        )
        for each in chosen
    ]


def interacting(equation: Equation) -> list[tuple[str, str]]:
    """The names of the pairs of variables that have a product."""
    variables, terms = equation.design.variables, equation.design.products.values()
    names = ([variables[each.variable].name for each in term.factors] for term in terms)
    return list(dict.fromkeys((own, other) for own, other in names))


def has_nomogram(equation: Equation) -> bool:
    """Whether each variable's scales depend on the groups of one other at most."""
    pairs = [term.factors for term in equation.design.products.values()]
    partners = {(own.variable, other.variable, other.cut) for own, other in pairs}
    is_grouped = all(other.is_indicator for _, other in pairs)
    return is_grouped and len(partners) == len({own.variable for own, _ in pairs})


def _groups_by_variable(design: Design, factors: list[Term]) -> dict[int, list[_Group]]:
    return {
        j: list(_groups(design, list(dict.fromkeys(f for f in factors if f.variable == j))))
        for j in dict.fromkeys(factor.variable for factor in factors)
    }


def _groups(design: Design, factors: list[Term]) -> Iterator[_Group]:
    """Those that one variable's factors tell apart, the typical patient's first."""
    first = factors[0]
    name, levels = design.variables[first.variable].name, design.variables[first.variable].levels
    usual = float(design.typical[first.variable])
    if levels:
        apart = sorted(each.level for each in factors if each.level is not None)
        rest = [level for k, level in enumerate(levels) if k not in apart]
        others = " / ".join(levels[k] for k in apart)
        yield _Group(usual, f"{name} = {rest[0]}" if len(rest) == 1 else f"{name} ≠ {others}")
        yield from (_Group(k, f"{name} = {levels[k]}") for k in apart)
    elif first.cut is not None and len(factors) == 1:  # a blend may have a line beside the cut
        below = _Group(np.nextafter(first.cut, -np.inf), f"{name} < {first.cut:.10g}")
        above = _Group(first.cut, f"{name} ≥ {first.cut:.10g}")
        yield from (above, below) if usual >= first.cut else (below, above)
    else:
        own = [t for t in design.terms if t.variable == first.variable and t.times is None]
        knots = sorted({at for term in own for at in (term.low, term.high) if np.isfinite(at)})
        # The last inner knot is a round value near the 85th centile.
        high = [at for at in (*knots[-2:], *knots[:1]) if at != usual][:1]
        yield from (_Group(at, f"{name} = {at:.6g}") for at in (usual, *high))


def _folded(equation: Equation, position: int, cells: dict[int, float]) -> Equation:
    """One variable's terms, with its products at these cells of its partners added to them."""
    design, weights = equation.design, dict[Term, np.ndarray]()
    for k, term in enumerate(design.terms):
        for own, other in zip(term.factors, (term.times, term.factors[0]), strict=False):
            if own.variable != position or (other and other.variable not in cells):
                continue
            size = design.centred(other, cells[other.variable]) if other else 1.0
            if size:
                weights.setdefault(own, np.zeros(equation.n_terms))[k] = size
    mapping = np.array(list(weights.values())).reshape(len(weights), equation.n_terms)
    intercepts, coefs = equation.root_parts()
    width = intercepts.shape[-1]
    rows = [intercepts.reshape(-1, width), np.tensordot(mapping, coefs, 1).reshape(-1, width)]
    root = None if equation.root is None else np.vstack(rows)
    coef = np.tensordot(mapping, equation.coef, 1)
    return Equation(design.with_terms(list(weights)), equation.intercept, coef, root)
