"""The columns that the user or the analysis named."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from diagnostat.errors import DataError
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.patient_records import spent_on_rows
from diagnostat.tables.reading import Names, as_names
from diagnostat.tables.roles.target import Request


@dataclass(frozen=True)
class Roles:
    """Names as the table spells them."""

    chosen: list[str]
    excluded: list[str]
    coded: list[str]
    reserved: list[str]  # the outcome, the time, the patient's identifier and the like
    patient_id: str | None
    matched: bool = False  # whether the sets are already known
    design: Mapping[str, str] = field(default_factory=dict)  # `entry` and the like -> its column


def name_roles(
    table: AnsweredTable,
    request: Request | None,
    predictors: Names,
    exclude: Names,
    categorical: Names,
    patient_id: str | None,
    strata: str | None = None,
    reserved: Names = None,
) -> tuple[Request | None, Roles]:
    """Check every name, and spell it as the table does."""
    chosen, excluded, coded, patient, sets, held = (
        table.require(as_names(names))
        for names in (
            predictors,
            exclude,
            categorical,
            patient_id or None,
            strata or None,
            reserved,
        )
    )
    held += [table.answers[key] for key in ("counts", "join_rows") if key in table.answers]
    held += spent_on_rows(table, table.answers)
    if request is not None:
        name, *time = table.require([request.name, *as_names(request.time or None)])
        if request.time and not time:
            raise DataError("`time` must be another column than the outcome, which is the status.")
        amounts = request.allow_continuous and name not in coded
        request = replace(request, name=name, time=next(iter(time), None), allow_continuous=amounts)
        held += [name, *time]
    patient_id = patient[0] if patient else patient_id
    return request, Roles(chosen, excluded, coded, [*held, *patient, *sets], patient_id, bool(sets))
