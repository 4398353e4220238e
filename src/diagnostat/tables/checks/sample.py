"""What the checks look at: the encoded table, and a sample of its rows that keeps them quick."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from diagnostat.errors import Choice, Question, listing
from diagnostat.families.outcome import Outcome
from diagnostat.messages import Note
from diagnostat.tables.answers import merge_options
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.typing.variables import Variable

SAMPLED_ROWS = 10_000
_SAMPLED_OF_A_RARE_CLASS = 100
_MOST_ASKED_APART = 3  # columns with one kind of fault; more share a question
Encoded = tuple[Variable, np.ndarray]


@dataclass(frozen=True)
class CheckedRows:
    variables: Sequence[Variable]
    values: np.ndarray  # (n_rows, n_variables), every row
    bystanders: Sequence[Encoded]  # columns that could be predictors, but were not asked for
    outcome: Outcome | None  # None while it is not known what the outcome means
    y: np.ndarray  # zeros if there is no outcome
    row_numbers: np.ndarray
    analysis: Capabilities
    accepted: Collection[str]

    @cached_property
    def rows(self) -> np.ndarray | slice:
        if len(self.y) <= SAMPLED_ROWS:
            return slice(None)
        rows = [np.random.default_rng(0).choice(len(self.y), SAMPLED_ROWS, replace=False)]
        if (classes := self.classes) is not None:
            sizes = np.bincount(classes[rows[0]], minlength=classes.max() + 1)
            rare = np.flatnonzero(sizes < _SAMPLED_OF_A_RARE_CLASS)
            rows += [np.flatnonzero(classes == k)[:_SAMPLED_OF_A_RARE_CLASS] for k in rare]
        return np.flatnonzero(np.bincount(np.concatenate(rows)))

    @cached_property
    def cells(self) -> np.ndarray:
        """(n_variables, n_sampled)"""
        return (
            np.ascontiguousarray(self.values.T)
            if isinstance(self.rows, slice)
            else self.values.T.take(self.rows, axis=1)
        )

    @cached_property
    def sorted(self) -> np.ndarray:
        """`cells`, each variable's in rising order with its blanks last."""
        return np.sort(self.cells, axis=1)

    @cached_property
    def filled(self) -> np.ndarray:
        """(n_variables,): how many sampled cells are not blank."""
        return self.cells.shape[1] - np.isnan(self.cells).sum(axis=1)

    @cached_property
    def distinct(self) -> np.ndarray:
        return (self.sorted[:, 1:] > self.sorted[:, :-1]).sum(axis=1) + (self.filled > 0)

    @cached_property
    def numeric(self) -> np.ndarray:
        return np.array([not variable.levels for variable in self.variables], dtype=bool)

    @cached_property
    def whole(self) -> np.ndarray:
        return ~(self.cells > np.floor(self.cells)).any(axis=1)

    def quantile(self, share: float) -> np.ndarray:
        """(n_variables,): the sampled value at or just below a quantile."""
        at = (share * np.maximum(self.filled - 1, 0)).astype(np.intp)
        return self.sorted[np.arange(len(at)), at]

    @cached_property
    def classes(self) -> np.ndarray | None:
        """Each row's class, or whether it had the event; None for an amount."""
        if self.outcome is None or self.outcome.facts.is_amount:
            return None
        return self.y.reshape(len(self.y), -1)[:, -1].astype(np.intp)

    @cached_property
    def response(self) -> np.ndarray:
        """(n_sampled, k): any family's outcome as centred numbers, with a variance of 1 in all."""
        y, outcome = self.y[self.rows], self.outcome
        if outcome and outcome.facts.has_effects_by_class:
            numbers = (y[:, None] == np.unique(y)).astype(float)
        elif outcome and outcome.facts.has_time:  # martingale residuals
            order = np.argsort(y[:, 0], kind="stable")
            numbers = y[:, 1:].copy()
            numbers[order, 0] -= np.cumsum(y[order, 1] / np.arange(len(y), 0, -1))
        else:
            numbers = ranks(y)[:, None]
        numbers = numbers - numbers.mean(axis=0)
        return numbers / (np.sqrt(numbers.var(axis=0).sum()) or 1)

    def columns(self, most: int | None = None) -> Iterator[Encoded]:
        """The first predictors, then the bystanders."""
        yield from zip(self.variables[:most], self.values.T, strict=False)
        yield from self.bystanders


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, ties sharing theirs."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ((np.cumsum(counts) - counts / 2) / len(values))[codes]


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt(first @ first) * np.sqrt(second @ second) or 1))


def codes_of(values: np.ndarray) -> np.ndarray:
    """Numbers from 0 for a column's distinct values, of which a blank is one."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def accept(name: str, label: str) -> Choice:
    return Choice(label, {"accept": [name]})


def leave_out(name: str) -> Choice:
    return Choice(Note("Leave it out of the predictors"), {"exclude": [name]})


def grouped(questions: Iterable[Question]) -> list[Question]:
    """Many questions of a kind as one, with the choices that all of them have."""
    kinds: dict[tuple[str, ...], list[Question]] = {}
    for question in questions:
        kinds.setdefault((question.kind, *map(_template, question.choices)), []).append(question)
    result = []
    for same in kinds.values():
        result += same if len(same) <= _MOST_ASKED_APART else [_as_one(same)]
    return result


def _template(choice: Choice) -> str:
    return getattr(choice.label, "template", choice.label)


def _as_one(questions: list[Question]) -> Question:
    first, *others = questions
    names = [name for question in others for name in question.columns]
    message = Note(
        "{first} The same question applies to {count} more columns: {names}.",
        first=first.message,
        count=len(names),
        names=listing(names, 20),
    )
    choices = tuple(
        Choice(
            Note("{choice}, and likewise for the others", choice=same[0].label),
            merge_options(*(choice.options for choice in same)),
        )
        for same in zip(*(question.choices for question in questions), strict=True)
    )
    return Question(first.kind, (*first.columns, *names), message, choices)
