"""Go through a table once: its outcome, columns and patients, and every question that it raises."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from diagnostat.errors import DataError, Question, ask, listing
from diagnostat.messages import Note
from diagnostat.tables.answered import AnsweredTable
from diagnostat.tables.checks import blanks
from diagnostat.tables.checks.analyses import Capabilities
from diagnostat.tables.checks.categories import code_questions
from diagnostat.tables.checks.follow_up import follow_up_questions
from diagnostat.tables.checks.leaks import leak_questions
from diagnostat.tables.checks.rows import count_questions, split_record_questions
from diagnostat.tables.checks.sample import CheckedRows, grouped, leave_out
from diagnostat.tables.checks.study_design import ABOUT_TIMES, check_layout, still_open
from diagnostat.tables.checks.values import dash_questions, value_questions
from diagnostat.tables.labelling.names import Labels
from diagnostat.tables.labelling.ordering import put_in_order, unused_rows
from diagnostat.tables.lineage import spent_columns, with_implied_event
from diagnostat.tables.reading import as_names
from diagnostat.tables.roles.assignment import SortedColumns, sort_columns
from diagnostat.tables.roles.linking import REPEATED, link_rows
from diagnostat.tables.roles.named import Roles
from diagnostat.tables.roles.rare import merge_rare_levels
from diagnostat.tables.roles.survival import Target
from diagnostat.tables.roles.target import Request, read_target, require_one_outcome
from diagnostat.tables.source_columns import (
    SourceValues,
    blank_source_question,
    read_sources,
    source_questions,
)
from diagnostat.tables.typing.pairs import read_pairs_as_levels
from diagnostat.tables.typing.variables import OTHER, encode_column

# While one of these is open, the outcome is guessed well enough for the other checks to run.
_GUESSED = ("event", "horizon", "competing_events", "blank_outcome", "blank_time", *ABOUT_TIMES)


@dataclass
class Examination:
    """What was found. While there are questions, it is a guess."""

    table: AnsweredTable
    rows: np.ndarray
    read: int
    target: Target | None = None
    columns: SortedColumns = field(default_factory=SortedColumns)
    values: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    patients: np.ndarray | None = None
    patient_column: str | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)
    sources: tuple[SourceValues, ...] = ()
    questions: list[Question] = field(default_factory=list)
    layout: list[Question] = field(default_factory=list)  # about what the rows and times are
    repeats: np.ndarray | None = None  # the rows left out for repeating another

    def keep(self, kept: np.ndarray) -> None:
        """Narrow everything to some of the rows."""
        self.rows, self.columns = self.rows[kept], self.columns.of_rows(kept)
        if len(self.values):
            self.values = np.asfortranarray(self.values[kept])
        if self.target:
            self.target = replace(self.target, y=self.target.y[kept])


def examine(
    table: AnsweredTable,
    request: Request | None,
    roles: Roles,
    analysis: Capabilities,
    development: np.ndarray | None = None,
) -> Examination:
    """Without a `request` for an outcome, the checks that need one are left out."""
    rows = table.patient_rows()
    found = Examination(table, rows, len(table.assessed_rows()), notes=list(table.sheet.notes))
    found.left_out |= table.exclusions()
    if development is not None:
        found.rows = rows[np.asarray(development, dtype=bool)]
        found.left_out[Note("kept for validation")] = len(rows) - len(found.rows)
    every_row = found.rows
    if request is not None:
        request = with_implied_event(table, request)
        _read_outcome(found, request, analysis)
    spent = spent_columns(table, request, [n for n in roles.chosen if n not in roles.excluded])
    excluded = [*roles.excluded, *spent.set_aside]
    found.columns = columns = sort_columns(
        table, found.rows, roles.reserved, roles.chosen, excluded, roles.coded
    )
    offered = {*(roles.chosen or table.names)} - {*roles.excluded, *roles.reserved}
    columns.set_aside.update({n: why for n, why in spent.set_aside.items() if n in offered})
    found.cautions += spent.cautions
    split = request and split_record_questions(
        table, every_row, found.rows, columns, roles.patient_id, request.name
    )
    found.values = np.empty((len(found.rows), len(columns.variables)), order="F")
    for position, variable in enumerate(columns.variables.values()):
        found.values[:, position] = encode_column(columns.cells[variable.name], variable)
    if columns.variables:
        _check(found, request, roles, analysis)
    _check_sources(found, request, analysis)
    labels = Labels.of(table.answers)
    if len(found.rows):
        named = {(row.source, row.level) for row in labels.rows if row.name}
        amounts = table.answers.get("accept", ())
        read_pairs_as_levels(found.columns.variables, found.values, named, amounts)
    if labels:
        found.target = put_in_order(labels, found.columns.variables, found.values, found.target)
        found.notes += unused_rows(labels, columns.variables, table.names)
    asked = found.target.questions if found.target else ()
    others = grouped(still_open(asked, found.layout, [*_unsettled(columns), *found.questions]))
    if any(question.kind in ("late_entry", "start_stop") for question in found.layout):
        asked = tuple(each for each in asked if each.kind != "horizon")  # the times will change
    if len(columns.variables) + len(columns.problems) == 1:  # the only predictor cannot be left out
        others = [question.without("exclude") for question in others]
    # Until split records are joined, what the other checks see is not the patients'.
    found.questions = [*asked, *(split or others)]
    return found


def _check_sources(found: Examination, request: Request | None, analysis: Capabilities) -> None:
    used = [*found.columns.variables, *([request.name, *as_names(request.time)] if request else ())]
    found.sources = read_sources(found.table, used, found.rows, found.patients)
    if filled := [e.variable.name for e in found.sources if e.variable.name in found.columns.fills]:
        found.questions += (blank_source_question(n, found.columns.fills[n]) for n in filled)
    if unchecked := [each for each in found.sources if each.variable.name not in used]:
        found.questions += source_questions(unchecked, _sample(found, analysis))


def _read_outcome(found: Examination, request: Request, analysis: Capabilities) -> None:
    require_one_outcome(found.table, request)
    try:
        found.target = target = read_target(found.table, found.rows, request, analysis)
    except DataError as error:  # the reader's choices for a predictor do not all suit an outcome
        ask(question.without("exclude", "categorical") for question in error.questions)
        raise
    found.notes += target.notes
    found.cautions += target.cautions
    unknown = np.isnan(target.y.reshape(len(found.rows), -1)[:, 0])
    if count := int(unknown.sum()):
        found.keep(~unknown)
        found.left_out[Note("no outcome")] = count
        found.notes.append(
            Note("{count} rows have no outcome and were left out.", count=count)
            if count > 1
            else Note("1 row has no outcome and was left out.")
        )


def _unsettled(columns: SortedColumns) -> Iterator[Question]:
    """Columns that could not be typed. Whatever is wrong with one, it can be left out."""
    for name, error in columns.problems.items():
        yield from error.questions or [
            Question("unreadable", (name,), error.message, (leave_out(name),))
        ]


def _sample(found: Examination, analysis: Capabilities) -> CheckedRows:
    target = found.target
    settled = target and all(question.kind in _GUESSED for question in target.questions)
    return CheckedRows(
        variables=tuple(found.columns.variables.values()),
        values=found.values,
        bystanders=found.columns.bystanders,
        outcome=target.outcome if target and settled else None,
        y=target.y if target else np.zeros(len(found.rows)),
        row_numbers=found.table.sheet.cells.index.to_numpy()[found.rows],
        analysis=analysis,
        accepted=set(found.table.answers.get("accept", ())),
    )


def _check(
    found: Examination, request: Request | None, roles: Roles, analysis: Capabilities
) -> None:
    sample = _sample(found, analysis)
    # These are about blanks, so they come before any row is left out for being blank.
    found.questions += dash_questions(sample, found.columns.blanks)
    found.questions += blanks.tick_questions(sample, found.columns.one_valued)
    changed = _fill_skipped(found, sample)
    if _leave_out_empty_rows(found, request, analysis) or changed:
        sample = _sample(found, analysis)
    counted = "counts" in found.table.answers
    counts = [] if counted else list(count_questions(sample, found.columns.aside))
    found.questions += counts
    links = link_rows(
        found.table,
        found.rows,
        sample,
        found.columns,
        roles.patient_id,
        roles.matched,
        counted or bool(counts),
        roles.design.values(),
    )
    if links.repeats is not None:
        found.repeats, found.left_out[REPEATED] = (
            found.rows[links.repeats],
            int(links.repeats.sum()),
        )
        found.keep(~links.repeats)
        sample = _sample(found, analysis)
    found.patients, found.patient_column = links.patients, links.column
    found.questions += links.questions
    asked = {*roles.chosen, *roles.coded}
    before = list(found.columns.variables)
    if links.is_label and links.column in before and links.column not in asked:
        found.columns.put_aside(str(links.column), Note("identifier"))
    found.columns.set_aside_names(found.patients, asked)
    if _hide_rare_text(found, before) or len(found.columns.variables) < len(before):
        used = [name in found.columns.variables for name in before]
        found.values = found.values if all(used) else np.asfortranarray(found.values[:, used])
        sample = _sample(found, analysis)
    found.notes += [*found.columns.notes, *links.notes]
    if not found.columns.variables:
        return
    family_given = bool(request and request.family)
    if not counts:
        layout = check_layout(
            found.table, found.rows, sample, found.columns, links, roles, family_given
        )
        found.layout, found.leaks = layout.questions, layout.leaks
        found.cautions += layout.cautions
    suspects = {name for question in found.questions for name in question.columns}
    found.questions += (q for q in value_questions(sample) if q.columns[0] not in suspects)
    suspects |= {name for question in found.questions for name in question.columns}
    found.questions += (q for q in code_questions(sample) if q.columns[0] not in suspects)
    timed = list(follow_up_questions(sample, family_given))
    times = {question.columns for question in timed}
    for question in (*timed, *(q for q in leak_questions(sample) if q.columns not in times)):
        if question.columns[0] not in sample.accepted:
            found.questions.append(question)
        elif question.columns[0] not in found.leaks:
            found.leaks.append(question.columns[0])
    if found.leaks:
        found.cautions.append(
            Note(
                "Likely leak: {columns} may give the outcome away, but was kept on request. The "
                "results hold only if it is known before the outcome is.",
                columns=listing(found.leaks, 20),
            )
        )


def _fill_skipped(found: Examination, sample: CheckedRows) -> bool:
    """Blanks that a question left by not applying must not be estimated from other patients."""
    skips = blanks.skipped_questions(sample)
    for skip in skips:
        name = skip.variable.name
        if skip.is_plain:
            found.values[skip.rows, skip.position] = 0
            found.columns.fills[name] = skip.entry
            found.columns.remarks[name].append(
                Note(
                    "In {name!r}, a blank was read as {value!r} where {gate!r} is {level!r}.",
                    name=name,
                    value=skip.value,
                    gate=skip.gate,
                    level=skip.level,
                )
            )
        elif sample.analysis.imputes:
            found.questions.append(blanks.skip_question(skip))
    return any(skip.is_plain for skip in skips)


def _leave_out_empty_rows(
    found: Examination, request: Request | None, analysis: Capabilities
) -> bool:
    empty = blanks.empty_rows(found.values)
    if not len(empty) or found.questions or found.columns.problems:
        return False
    if analysis.pools and "imputed" in found.table.answers:
        return False
    if not {"missing", "valid"} & found.table.answers.keys():  # else the user made them blank
        found.questions += blanks.empty_row_questions(_sample(found, analysis), empty)
    found.keep(~np.isin(np.arange(len(found.rows)), empty))
    found.left_out[Note("no predictor")] = len(empty)
    found.notes.append(
        Note("Left out, with every predictor blank: {count} row{count:plural}.", count=len(empty))
    )
    if request is not None:  # the rows that remain may have too few of a class
        try:
            found.target = read_target(found.table, found.rows, request, analysis)
        except DataError as error:
            raise DataError(
                "Once the {count} rows in which every predictor is blank are left out: {problem}",
                count=len(empty),
                problem=error.message,
            ) from None
    return True


def _hide_rare_text(found: Examination, names: list[str]) -> bool:
    columns, changed = found.columns, False
    for position, name in enumerate(names):
        if name not in columns.variables or not (before := columns.variables[name]).levels:
            continue
        variable, cells = merge_rare_levels(before, found.values[:, position], found.patients)
        if variable is before:
            continue
        changed, hidden = True, set(before.levels) - set(variable.levels)
        if variable.levels == (OTHER,):
            columns.put_aside(name, Note("free text"))
            continue
        columns.variables[name], found.values[:, position] = variable, cells
        columns.remarks[name] = [  # the earlier ones may quote those labels
            Note(
                "In {name!r}, labels that only one or two patients have ({count} in all) are shown "
                "as {other!r}, which also stands for any new label.",
                name=name,
                count=len(hidden),
                other=OTHER,
            )
        ]
    return changed
