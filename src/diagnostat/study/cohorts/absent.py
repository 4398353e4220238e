"""Columns of the development table that a validation file lacks, or has under other names."""

from dataclasses import replace

from diagnostat.errors import Choice, Question, listing
from diagnostat.fitted.matching.questions import absent_questions, located
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.messages import Note
from diagnostat.study.cohorts.own_options import as_entries, of_cohort, within_cohort
from diagnostat.study.cohorts.sources import CohortSource

_MOST_ASKED = 30  # columns that a model may not need, to match one by one


def absent_column_questions(
    saved: DiagnosticModel, needed: list[int], source: CohortSource, *, fitted: bool
) -> list[Question]:
    """Until the model is `fitted`, any other variable may prove to be `needed` too."""
    names, accepted = [each.name for each in saved.variables], source.answers.get("accept", ())
    sure = {names[j] for j in needed}
    doubtful = set() if fitted else {*names} - sure - {*accepted}
    asked = [j for j, name in enumerate(names) if name in sure or name in doubtful]
    wanted = saved.wanted(asked, saved.outcome)
    known = {*names, *(each.name for each in wanted)}
    matches = absent_questions(source.table, wanted, known)
    questions, rest = list[Question](), list[str]()
    for match in matches:
        (name,) = match.columns
        has_columns = any(each.options for each in match.menu)
        can_match = has_columns and (match.is_likely or len(matches) <= _MOST_ASKED)
        if name not in names:
            questions.append(of_cohort(source.name, match))
        elif can_match:
            own = of_cohort(source.name, match)
            without = _without(source, [name], name in doubtful)
            questions.append(replace(own, choices=(*own.choices, *without)))
        else:
            rest.append(name)
    if rest:
        message = Note(
            "The table has no column {names}, which the model needs.", names=listing(rest)
        )
        if may_go_on := sure.isdisjoint(rest):
            message = Note(
                "The table has no column {names}, which the model may need.", names=listing(rest)
            )
        lacking = [name for name in names if not located(source.table, name, known)]
        choices = _without(source, lacking if fitted else rest, may_go_on)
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
