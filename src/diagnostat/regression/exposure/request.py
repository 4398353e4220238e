"""What the user asked of an exposure, in the table's own names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diagnostat.errors import DataError, option
from diagnostat.options.declared.exposure import COMMAS
from diagnostat.options.signs import plain
from diagnostat.regression.formula import Formula, Mention, Term, parse_formula
from diagnostat.tables.reading import Names, Table, as_names

Adjustments = str | Sequence[str | Sequence[str]] | None
_CUT = re.compile(r"(.+?)\s*(<=|>=|[≤≥<>=＝])\s*([^<>=]+)")


@dataclass(frozen=True)
class SubgroupRequest:
    column: str
    cuts: tuple[float, ...] = ()
    is_cut_below: bool = False  # whether a value at a cut belongs to the group below it


@dataclass(frozen=True)
class ExposureRequest:
    exposure: Mention
    stages: tuple[tuple[Term, ...], ...]  # the terms that each model adds to the one before
    coded: tuple[str, ...] = ()  # columns wrapped in C()
    quantiles: int | None = None
    subgroups: tuple[SubgroupRequest, ...] = ()
    reference: float | None = None  # of the curve

    @property
    def formula(self) -> Formula:
        """Of the fullest model."""
        terms = (term for stage in self.stages for term in stage)
        return Formula(((self.exposure,), *terms), self.coded)

    def with_stage(self, terms: Sequence[Term]) -> "ExposureRequest":
        """With one more model, if any of these terms is new."""
        present = set(map(frozenset, self.formula.terms))
        added = tuple(dict.fromkeys(term for term in terms if frozenset(term) not in present))
        return replace(self, stages=(*self.stages, added)) if added else self

    def with_the_rest(self, columns: Sequence[str]) -> "ExposureRequest":
        present = self.formula.columns
        return self.with_stage([(Mention(name),) for name in columns if name not in present])

    def with_reference(self, value: object) -> "ExposureRequest":
        numbers = _numbers([str(value)])
        if not numbers:
            raise DataError(
                "The exposure {name!r} is a number, so its `reference` must be one too.",
                name=self.exposure.column,
            )
        return replace(self, reference=numbers[0])


def read_request(
    table: Table,
    exposure: str | None,
    adjust: Adjustments,
    quantiles: int | None,
    subgroup: Names,
    formula: str | None,
) -> ExposureRequest | None:
    if not exposure:
        for keyword, value in {
            "adjust": adjust,
            "quantiles": quantiles,
            "subgroup": subgroup,
        }.items():
            if value:
                raise DataError(
                    "{option} is about one risk factor. Name its column in `exposure`.",
                    option=option(keyword),
                )
        return None
    if formula is not None:
        raise DataError(
            "Give `exposure` or `formula`, not both. Terms such as log(crp) or spline(age) can go "
            "in `adjust`."
        )
    own = _parsed(table, exposure)
    if len(own.terms) > 1 or (mention := own.terms[0][0]).df:
        raise DataError(
            "`exposure` must be one column, or its logarithm. Its spline is drawn unasked."
        )
    request = ExposureRequest(mention, (), own.categorical, quantiles)
    for stage in _stages(table, adjust):
        parts = [_parsed(table, text) for text in stage]
        request = request.with_stage([term for part in parts for term in part.terms])
        request = replace(request, coded=sum((p.categorical for p in parts), request.coded))
    entries = (text for line in as_names(subgroup) for text in _listed(table, line))
    subgroups = tuple(dict.fromkeys(_subgroup(table, text) for text in entries))
    others = Formula(request.formula.terms[1:]).columns + [each.column for each in subgroups]
    if mention.column in others:
        raise DataError(
            "{name!r} is the exposure. Take it out of `adjust` and `subgroup`.", name=mention.column
        )
    return replace(request, subgroups=subgroups)


def _stages(table: Table, adjust: Adjustments) -> list[list[str]]:
    """A plain list of columns is one model's. Otherwise each entry is a model's."""
    entries = [adjust] if isinstance(adjust, str) else adjust or ()
    stages = [_listed(table, each) if isinstance(each, str) else list(each) for each in entries]
    if all(stage == [entry] for entry, stage in zip(entries, stages, strict=True)):
        return [[stage[0] for stage in stages]]
    return stages


def _listed(table: Table, text: str) -> list[str]:
    """A column's own name may hold a comma."""
    cut = _CUT.fullmatch(text)
    if table.find(text) or (cut and table.find(cut[1]) and not _lists_columns(table, cut[3])):
        return [text]
    return [part.strip() for part in COMMAS.split(text) if part.strip()]


def _lists_columns(table: Table, cuts: str) -> bool:
    """As in age=65,sex, and not in age=2,5."""
    return any(table.find(part.strip()) for part in COMMAS.split(cuts)[1:])


def _parsed(table: Table, text: str) -> Formula:
    if name := table.find(text):
        return Formula(((Mention(name),),))
    return parse_formula(text, "", table.names, list)


def _subgroup(table: Table, text: str) -> SubgroupRequest:
    if table.find(text) or not (found := _CUT.fullmatch(text)):
        return SubgroupRequest(table.require([text])[0])
    name, sign, rest = found.groups()
    if not (cuts := _numbers(rest.split("/"))):
        raise DataError(
            "`subgroup` has {text!r}. Give a column, or where to cut it, as in age=65 or "
            "bmi=25/30.",
            text=text,
        )
    return SubgroupRequest(table.require([name])[0], cuts, sign in ("<=", "≤", ">"))


def _numbers(texts: Sequence[str]) -> tuple[float, ...]:
    """In rising order; none if any is not a number."""
    try:
        found = sorted({float(plain(text)) for text in texts})
    except ValueError:
        return ()
    return tuple(found) if np.isfinite(found).all() else ()
