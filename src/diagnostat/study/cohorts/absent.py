"""Columns of the development table that a validation file lacks, or has under other names."""

from dataclasses import replace

from diagnostat.errors import Choice, Question, listing
from diagnostat.fitted.matching.questions import absent_questions, located
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.sources import recorded_names, with_given_columns
from diagnostat.messages import Note
from diagnostat.study.cohorts.own_options import as_entries, of_cohort, within_cohort
from diagnostat.study.cohorts.sources import CohortSource
from diagnostat.tables.expressions.entries import stored_definitions

_MOST_ASKED = 30  # columns that a model may not need, to match one by one


def absent_column_questions(
    saved: DiagnosticModel, needed: list[int], source: CohortSource, *, fitted: bool
) -> list[Question]:
    """Until the model is `fitted`, any other variable may prove to be `needed` too."""
    names, accepted = [each.name for each in saved.variables], source.answers.get("accept", ())
    sure = {names[j] for j in needed}
    doubtful = set() if fitted else {*names} - sure - {*accepted}
    asked = [j for j, name in enumerate(names) if name in sure or name in doubtful]
    table, definitions = (
        with_given_columns(source.table, source.answers),
        stored_definitions(saved.answers),
    )
    own = saved.wanted(asked, saved.outcome)
    wanted = saved.as_recorded(source.table, source.answers, own, saved.answers)
    known = {*saved.known_names, *(each.name for each in wanted)}
    matches = absent_questions(table, wanted, known)
    questions, rest, lost = list[Question](), list[str](), list[str]()
    for match in matches:
        (name,) = match.columns
        # What cannot be had without this column: itself, and whatever is derived from it.
        users = [e.name for e in own if name in recorded_names(table, [e.name], definitions)]
        has_columns = any(each.options for each in match.menu)
        can_match = has_columns and (match.is_likely or len(matches) <= _MOST_ASKED)
        if not {*users} <= {*names}:
            questions.append(of_cohort(source.name, match))
        elif can_match:
            asking = of_cohort(source.name, match)
            without = _without(source, users, {*users} <= doubtful)
            questions.append(replace(asking, choices=(*asking.choices, *without)))
        else:
            rest.append(name)
            lost += [each for each in users if each not in lost]
    if rest:
        message = Note(
            "The table has no column {names}, which the model needs.", names=listing(rest)
        )
        if may_go_on := sure.isdisjoint(lost):
            message = Note(
                "The table has no column {names}, which the model may need.", names=listing(rest)
            )
        lacking = [
            name
            for name in names
            if not all(located(table, e, known) for e in recorded_names(table, [name], definitions))
        ]
        choices = _without(source, lacking if fitted else lost, may_go_on)
        questions.append(
            Question("absent_column", tuple(rest), within_cohort(source.name, message), choices)
        )
    return questions


def _without(source: CohortSource, names: list[str], may_go_on: bool) -> tuple[Choice, ...]:
    leave_out = Choice(
        Note("Build the model without {names}", names=listing(names)), {"exclude": names}
    )
    go_on = Choice(
        Note("Go on, and ask again only if the model needs it"),
        {"for_cohort": as_entries(source.name, {"accept": names})},
    )
    return (leave_out, go_on) if may_go_on else (leave_out,)
