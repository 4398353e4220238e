"""Which fields a calculator has: the model's variables, and the raw measurements behind them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from diagnostat.errors import DataError
from diagnostat.fitted.eligibility import criteria_beforehand
from diagnostat.fitted.limits import Scale
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.report.calculator_formulas import Formula, FormulaWriter
from diagnostat.report.parts.units import stored_rules
from diagnostat.tables.cell_rules import STEPS
from diagnostat.tables.derived import in_working_order
from diagnostat.tables.expressions.describing import described
from diagnostat.tables.expressions.entries import stored_definitions
from diagnostat.tables.expressions.tree import (
    ColumnName,
    Constant,
    Expression,
    Operation,
    columns_in,
    nodes,
    rewritten,
)
from diagnostat.tables.typing.variables import OTHER, Variable

_MOST_PARTS = 2_000  # of a formula, once the derived columns in it are written out


@dataclass(frozen=True)
class FormField:
    variable: Variable
    scale: Scale | None = None  # None if any value will do
    position: int | None = None  # among the model's variables, if it is used as one
    is_date: bool = False
    definition: str = ""  # in words, if it is a derived column
    formula: Formula | None = None  # if it is worked out, and not typed
    level_values: Sequence[float | str | None] = ()


class CalculatorForm(NamedTuple):
    fields: list[FormField]  # the variables that are used come first
    criteria: list[tuple[str, Formula | None]]  # in words, and as a formula if it has one


def form_of(saved: DiagnosticModel, used: Sequence[int]) -> CalculatorForm:
    """A derived column that the script cannot work out exactly as `predict` does is typed in."""
    definitions = stored_definitions(saved.answers)
    layout = _FieldLayout(saved, used)
    for k, field in enumerate(layout.fields[: len(used)]):
        if (name := field.variable.name) in definitions:
            layout.fields[k] = field = replace(field, definition=described(definitions[name]))
            if found := layout.worked_out(layout.written_out.get(name), field.variable):
                layout.fields[k] = replace(field, formula=found[0], level_values=found[1])
    criteria = []
    for each in criteria_beforehand(saved.answers, {}, saved.outcome):
        found = layout.worked_out(layout.write_out(each), Variable(""), is_needed=False)
        criteria.append((described(each), found[0] if found else None))
    return CalculatorForm(layout.fields, criteria)


class _FieldLayout:
    def __init__(self, saved: DiagnosticModel, used: Sequence[int]) -> None:
        self.saved, self.definitions = saved, stored_definitions(saved.answers)
        self.fields = [FormField(saved.variables[j], saved.scale(j), j) for j in used]
        self.written_out: dict[str, Expression | None] = {}
        for name in in_working_order(self.definitions):
            is_plain = not self._has_rules(name, "recode", "fill", "convert")
            self.written_out[name] = self.write_out(self.definitions[name]) if is_plain else None

    def _has_rules(self, name: str, *keywords: str) -> bool:
        return any(any(stored_rules(self.saved, name, keyword)) for keyword in keywords)

    def write_out(self, expression: Expression) -> Expression | None:
        """In terms of the table's own columns."""
        inner = [name for name in columns_in(expression) if name in self.definitions]
        if any(not self.written_out[n] or self._has_rules(n, "missing", *STEPS) for n in inner):
            return None
        parts: dict[Expression, Expression | None] = {
            ColumnName(n): self.written_out[n] for n in inner
        }
        whole = rewritten(expression, lambda e: (isinstance(e, ColumnName) and parts.get(e)) or e)
        found = list(islice(nodes(whole), _MOST_PARTS))
        joins = any(isinstance(each, Operation) and each.sign == "join" for each in found)
        return None if joins or len(found) == _MOST_PARTS else whole

    def worked_out(
        self, expression: Expression | None, variable: Variable, is_needed: bool = True
    ) -> tuple[Formula, Sequence[float | str | None]] | None:
        """Adds the fields that it needs."""
        sources = {each.variable.name: each for each in self.saved.sources}
        if expression is None or not {*columns_in(expression)} <= sources.keys():
            return None
        fields, places = list(self.fields), dict[str, tuple[int, Variable]]()
        for name in columns_in(expression):
            source = sources[name]
            own = FormField(
                source.variable, source.scale if is_needed else None, None, source.is_date
            )
            at = next(
                (k for k, each in enumerate(fields) if _can_stand_for(each, own)), len(fields)
            )
            fields += [own] * (at == len(fields))
            places[name] = at, fields[at].variable
        with suppress(DataError):
            writer = FormulaWriter(places, [name for name in places if sources[name].is_date])
            found = writer.formula(expression), writer.level_values(expression, variable)
            self.fields[len(self.fields) :] = fields[len(self.fields) :]
            return found
        return None


def _can_stand_for(field: FormField, source: FormField) -> bool:
    """A menu of an SPSS file's labels does not give the codes that a sum needs."""
    if field.variable.name != source.variable.name or field.is_date != source.is_date:
        return False
    are_numbers = all(Constant(e).number is not None for e in field.variable.levels if e != OTHER)
    return are_numbers or bool(source.variable.levels)
