"""Multiple imputation of predictors by chained equations, given the outcome."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.conditional import group_means, group_totals
from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.auxiliary import design_columns, neighbours, outcome_columns
from diagnostat.regression.chains import Chains
from diagnostat.regression.draws import (
    draw_by_shares,
    draw_levels,
    draw_linear,
    match,
)
from diagnostat.regression.judge import Judge
from diagnostat.regression.terms import ModelColumn
from diagnostat.tables.typing.variables import Variable

_FEWEST_ROUNDS, _FEWEST_JUDGED, _ROUNDS = 3, 5, 10
_WIDE = 60  # terms, beyond which a yes/no column is matched like a number, for speed
_CANDIDATES = 15  # proposals per blank, when the model has curves or interactions
_BLANKS_PER_BLOCK = 2000
_CELLS_PER_BATCH = 500_000
_LOGIT_ROUNDS = 3
_COSTLY_LOGITS = 2e7  # rows x terms ** 2 x levels, over all the columns that need them


class Imputer:
    """Draws completed tables. Every imputed value is one that the column really holds.

    Numbers come from predictive mean matching, and levels from multinomial logits. Those are
    straight-line models, which would flatten an analysis with curves or interactions. For such
    an analysis they only propose values, among which its own likelihood chooses.

    The logits are costly, so straight lines stand in for them until the last rounds.
    """

    def __init__(
        self,
        values: np.ndarray,
        variables: Sequence[Variable],
        columns: Sequence[ModelColumn],
        response: Response,
    ) -> None:
        self.values, self.variables = np.array(values, order="F"), variables
        self.columns, self.response = columns, response
        self.used = sorted({position for column in columns for position in column.positions})
        self.is_straight = all(column.is_straight for column in columns)
        groups = [each for each in (response.patients, response.sets) if each is not None]
        self.shared = {j: each for each in groups for j in self.used if self._share_within(j, each)}
        blanks = {j: np.flatnonzero(np.isnan(self.values[:, j])) for j in self.used}
        self.blanks = {j: rows for j, rows in blanks.items() if rows.size}
        self.incomplete = np.flatnonzero(np.isnan(self.values[:, self.used]).any(axis=1))
        self.seen = {j: np.flatnonzero(~np.isnan(self.values[:, j])) for j in self.blanks}
        self.scaling = {
            j: standardise(self._expand(j, self.values[~np.isnan(self.values[:, j]), j]))[1:]
            for j in self.used
        }
        self.fixed, self.owners, self.n_outcomes = self._fixed_columns()
        self.slots, self.width = {}, self.fixed.shape[1]
        for j, (means, _) in self.scaling.items():
            self.slots[j] = slice(self.width, self.width + len(means))
            self.width += len(means)
        self.own = slice(self.fixed.shape[1], self.width)
        if response.sets is not None:  # the same terms follow, for the rest of each row's set
            self.width += self.own.stop - self.own.start
        for j, rows in self.seen.items():
            if len(rows) <= (width := self.width - np.sum(~np.isin(self.owners, (-1, j)))):
                raise DataError(
                    "Column {name!r} has {count} values, too few to impute from {terms} terms. "
                    "Exclude it, or use fewer predictors.",
                    name=variables[j].name,
                    count=len(rows),
                    terms=int(width) - 1,
                )

        fewest = 2 * (self.width > _WIDE)
        self.by_logit = {j for j in self.blanks if len(variables[j].levels) > fewest}
        cells = sum(len(self.seen[j]) * (len(variables[j].levels) - 1) for j in self.by_logit)
        self.logit_rounds = 1 if cells * self.width**2 > _COSTLY_LOGITS else _LOGIT_ROUNDS
        # The numbers' last draws then follow the levels' best.
        self.blanks = dict(
            sorted(self.blanks.items(), key=lambda each: each[0] not in self.by_logit)
        )

    def batches(self, count: int) -> list[int]:
        """How many chains to run together. In a small table, one costs nearly as much as all."""
        size = max(_CELLS_PER_BATCH // (self.width * max(len(self.values), self.width)), 1)
        return [min(size, count - start) for start in range(0, count, size)]

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, n_variables, n_rows): the cells of the used variables, completed."""
        chains, sets = self._start(count, rng), self.response.sets
        straight_rounds = 1 if len(self.blanks) <= 1 and sets is None else self._rounds()
        rounds = straight_rounds + (0 if self.is_straight else max(self._rounds(), _FEWEST_JUDGED))
        for number in range(rounds):
            if sets is not None:
                sizes = np.bincount(sets)[sets, None]
                for standard in chains.standard:
                    own = standard[:, self.own]
                    rest = sizes * group_means(own, sets) - own
                    standard[:, self.own.stop :] = rest / (sizes - 1)
            if sets is not None or not number:
                chains.grams = chains.standard.mT @ chains.standard
            if number == straight_rounds:
                model = partial(Judge, self.response, self.columns)
                chains.judges = [model(values.T, self.incomplete) for values in chains.values]
            for judge in chains.judges:
                judge.redraw(rng)
            for j, rows in self.blanks.items():
                block = chains.take(rows)
                drawn = self._propose(j, chains, block, number >= rounds - self.logit_rounds, rng)
                cells = drawn[:, 0]
                for k, judge in enumerate(chains.judges):
                    present = chains.values[k, j, rows]  # with it, this is a valid Gibbs step
                    cells[k] = self._choose(j, np.vstack([present, drawn[k]]), judge, rng)
                if j in self.shared:
                    _, first, owner = np.unique(self.shared[j][rows], True, True)
                    cells = cells[:, first[owner]]
                chains.values[:, j, rows] = cells
                chains.put(rows, self.slots[j], block, self._standard(j, cells))
        return chains.values

    def _start(self, count: int, rng: np.random.Generator) -> Chains:
        values = np.tile(np.ascontiguousarray(self.values.T), (count, 1, 1))
        for j, rows in self.blanks.items():
            values[:, j, rows] = self.values[rng.choice(self.seen[j], (count, len(rows))), j]
        standard = np.empty((count, len(self.values), self.width))
        standard[..., : self.fixed.shape[1]] = self.fixed
        for j in self.used:
            standard[..., self.slots[j]] = self._standard(j, values[:, j])
        return Chains(values, standard)

    def _fixed_columns(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Ones, the outcome's columns and the design's.

        Then the one variable that each serves, or -1 for all; and how many are the outcome's.
        """
        outcomes = np.column_stack(outcome_columns(self.response))
        blocks = [outcomes, *design_columns(self.response)]
        owners = [-1] * (outcomes.shape[1] + len(blocks))
        for j in self.blanks:
            seen = ~np.isnan(self.values[:, j])
            terms = self._standard(j, self.values[seen, j])
            found = neighbours(self.response, terms, seen, j in self.shared)
            blocks += found
            owners += [j] * (len(found) * terms.shape[1])
        return standardise(np.column_stack(blocks))[0], np.array(owners), outcomes.shape[1]

    def _rounds(self) -> int:
        """The fewer the blanks, the sooner the chain forgets its start."""
        most = max(map(len, self.blanks.values()), default=0) / len(self.values)
        return int(np.clip(np.ceil(50 * most), _FEWEST_ROUNDS, _ROUNDS))

    def _propose(
        self, j: int, chains: Chains, block: np.ndarray, is_late: bool, rng: np.random.Generator
    ) -> np.ndarray:
        """(n_chains, n_proposals, n_blanks) cells for one variable, whose blanks' rows are `block`.

        For a judge, proposals ignore the outcome, on which the blanks may depend. They must then
        learn from every row, imputed or not.
        """
        is_judged, slot, cells = bool(chains.judges), self.slots[j], chains.values[:, j]
        seen = np.arange(len(self.values)) if is_judged else self.seen[j]
        others = np.ones(self.width, dtype=bool)
        others[slot] = False
        others[: len(self.owners)] = (self.owners == -1) | (self.owners == j)
        others[1 : 1 + self.n_outcomes] = not is_judged
        count = _CANDIDATES if is_judged else 1
        if j in self.by_logit and is_late:
            known = chains.standard.take(seen, axis=1).compress(others, axis=2)
            each_chain = zip(known, cells[:, seen], block[..., others], strict=True)
            return np.array([draw_levels(*each, count, rng) for each in each_chain])
        grams = chains.grams if is_judged else chains.grams_of(seen, block)
        best, coef = draw_linear(grams, others, slot, len(seen), rng)
        wanted = (block @ coef).mT
        if j in self.by_logit:
            means, scales = self.scaling[j]
            return draw_by_shares(means[:, None] + scales[:, None] * wanted, count, rng)
        size = min(len(seen), max(5000, 10 * block.shape[1]))
        donors = seen[rng.integers(len(seen), size=(len(cells), size))]
        fitted = np.take_along_axis((chains.standard @ best)[..., 0], donors, axis=1)
        chosen = donors.take(match(fitted, wanted[:, 0], count, rng))
        return cells[np.arange(len(cells))[:, None, None], chosen]

    def _choose(
        self, j: int, drawn: np.ndarray, judge: Judge, rng: np.random.Generator
    ) -> np.ndarray:
        """One of each blank's (n_proposals, n_blanks) cells, in proportion to its likelihood."""
        rows = self.blanks[j]
        first = owner = np.arange(len(rows))
        if is_whole := self.response.is_split and j in self.shared:  # judged on all their intervals
            _, first, owner = np.unique(self.shared[j][rows], True, True)
            drawn = drawn[:, first[owner]]
        scores = np.zeros(drawn.shape)
        scores[:, first] = rng.gumbel(size=(len(drawn), len(first)))
        for start in range(0, len(rows), _BLANKS_PER_BLOCK):
            part = slice(start, start + _BLANKS_PER_BLOCK)
            scores[:, part] += judge.log_likelihoods(j, rows[part], drawn[:, part])
        if is_whole:
            scores = group_totals(scores.T, owner)[owner].T
        return drawn[scores.argmax(axis=0), np.arange(len(rows))]

    def _share_within(self, j: int, groups: np.ndarray) -> bool:
        """Share a variable within each patient or matched set, if it never differs there."""
        cells = self.values[:, j]
        seen, own = ~np.isnan(cells), np.full(groups.max() + 1, np.nan)
        own[groups[seen]] = cells[seen]
        repeats = seen.sum() - np.isfinite(own).sum()
        if repeats < 10 or np.any(own[groups[seen]] != cells[seen]):
            return False
        cells[:] = own[groups]
        return True

    def _expand(self, j: int, cells: np.ndarray) -> np.ndarray:
        count = len(self.variables[j].levels)
        return cells[..., None] == np.arange(1, count) if count else cells[..., None]

    def _standard(self, j: int, cells: np.ndarray) -> np.ndarray:
        means, scales = self.scaling[j]
        if (count := len(self.variables[j].levels)) > 2:
            return ((np.eye(count)[:, 1:] - means) / scales).take(cells.astype(np.intp), axis=0)
        return (self._expand(j, cells) - means) / scales
