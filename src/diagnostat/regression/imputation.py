"""Multiple imputation of predictors by chained equations, given the outcome."""

from collections.abc import Sequence

import numpy as np

from diagnostat.errors import DataError
from diagnostat.families.conditional import group_means, group_totals
from diagnostat.linear.unpenalized.aliasing import standardise
from diagnostat.linear.unpenalized.response import Response
from diagnostat.regression.auxiliary import design_columns, neighbours, outcome_columns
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
_COSTLY_LOGITS = 2e7  # rows x terms ** 2 x levels, over all the columns that need them


class Imputer:
    """Draws completed tables. Every imputed value is one that the column really holds.

    Numbers come from predictive mean matching, and levels from multinomial logits. Those are
    straight-line models, which would flatten an analysis with curves or interactions. For such
    an analysis they only propose values, among which its own likelihood chooses.

    Where the logits are costly, straight lines stand in for them until the last round.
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
            self.slots[j] = np.arange(self.width, self.width + len(means))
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

        self.by_logit = {
            j for j in self.blanks if len(variables[j].levels) > 2 * (self.width > _WIDE)
        }
        cells = sum(len(self.seen[j]) * len(self.slots[j]) for j in self.by_logit)
        self.is_costly = cells * self.width**2 > _COSTLY_LOGITS
        if self.is_costly:  # the numbers' last draws then follow the levels' best
            self.blanks = dict(sorted(self.blanks.items(), key=lambda e: e[0] not in self.by_logit))

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """The cells of the used variables, completed."""
        values = self.values.copy(order="F")
        for j, rows in self.blanks.items():
            values[rows, j] = values[rng.choice(self.seen[j], len(rows)), j]
        standard = np.empty((len(values), self.width))
        spare = np.empty_like(standard)  # reused, since fresh memory costs more than filling it
        standard[:, : self.fixed.shape[1]] = self.fixed
        for j in self.used:
            standard[:, self.slots[j]] = self._standard(j, values[:, j])
        sets, judge = self.response.sets, None
        straight_rounds = 1 if len(self.blanks) <= 1 and sets is None else self._rounds()
        rounds = straight_rounds + (0 if self.is_straight else max(self._rounds(), _FEWEST_JUDGED))
        for number in range(rounds):
            is_rough = self.is_costly and number < rounds - 1
            if sets is not None:
                sizes, own = np.bincount(sets)[sets, None], standard[:, self.own]
                standard[:, self.own.stop :] = (sizes * group_means(own, sets) - own) / (sizes - 1)
            if sets is not None or not number:
                gram = standard.T @ standard
            if number >= straight_rounds:
                judge = judge or Judge(self.response, self.columns, values, self.incomplete)
                judge.redraw(rng)
            for j, rows in self.blanks.items():
                block = standard.take(rows, axis=0, out=spare[: len(rows)], mode="clip")
                learnt = gram if judge else self._gram_of_seen(j, gram, standard, spare)
                cells = self._redraw(j, values, standard, block, learnt, judge, is_rough, rng)
                if j in self.shared:
                    groups = self.shared[j][rows]
                    _, first, owner = np.unique(groups, return_index=True, return_inverse=True)
                    cells = cells[first][owner]
                slot, new = slice(self.slots[j][0], self.slots[j][-1] + 1), self._standard(j, cells)
                change = new - block[:, slot]
                values[rows, j], standard[rows, slot] = cells, new
                gram[slot] += change.T @ block
                gram[slot, slot] += new.T @ change
                gram[:, slot] = gram[slot].T
        return values

    def _gram_of_seen(
        self, j: int, gram: np.ndarray, standard: np.ndarray, spare: np.ndarray
    ) -> np.ndarray:
        """`spare` begins with the blank rows."""
        blank, rest = np.split(spare, [len(self.blanks[j])])
        if len(blank) <= len(rest):
            return gram - blank.T @ blank
        seen = standard.take(self.seen[j], axis=0, out=rest, mode="clip")
        return seen.T @ seen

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

    def _redraw(
        self,
        j: int,
        values: np.ndarray,
        standard: np.ndarray,
        block: np.ndarray,
        gram: np.ndarray,
        judge: Judge | None,
        is_rough: bool,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """New cells for one variable's blanks, whose rows of `standard` are `block`.

        `gram` is that of the rows to learn from.

        With a judge, proposals ignore the outcome, on which the blanks may depend. They must
        then learn from every row, imputed or not.
        """
        rows, seen = self.blanks[j], np.arange(len(values)) if judge else self.seen[j]
        others = np.ones(self.width, dtype=bool)
        others[self.slots[j]] = False
        others[: len(self.owners)] = (self.owners == -1) | (self.owners == j)
        others[1 : 1 + self.n_outcomes] = judge is None
        count = _CANDIDATES if judge else 1
        if j in self.by_logit and not is_rough:
            known = standard.take(seen, axis=0).compress(others, axis=1)
            drawn = draw_levels(known, values[seen, j], block[:, others], count, rng)
        elif j in self.by_logit:
            means, scales = self.scaling[j]
            coef = draw_linear(gram, others, self.slots[j], len(seen), rng)[1]
            drawn = draw_by_shares(means + scales * (block @ coef), count, rng)
        else:
            best, coef = draw_linear(gram, others, self.slots[j], len(seen), rng)
            donors = rng.choice(seen, min(len(seen), max(5000, 10 * len(rows))))
            fitted, wanted = (standard @ best[:, 0])[donors], block @ coef[:, 0]
            drawn = values[donors[match(fitted, wanted, count, rng)], j]
        if judge is None:
            return drawn[0]
        drawn = np.vstack([values[rows, j], drawn])  # with the present value, a valid Gibbs step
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
        return cells[:, None] == np.arange(1, count) if count else cells[:, None]

    def _standard(self, j: int, cells: np.ndarray) -> np.ndarray:
        means, scales = self.scaling[j]
        if (count := len(self.variables[j].levels)) > 2:
            return ((np.eye(count)[:, 1:] - means) / scales).take(cells.astype(np.intp), axis=0)
        return (self._expand(j, cells) - means) / scales
