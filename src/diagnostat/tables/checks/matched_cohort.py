"""A cohort in which each exposed patient was matched with unexposed ones."""

import numpy as np

from diagnostat.errors import Choice, Question
from diagnostat.messages import Note
from diagnostat.tables.checks.rows import sets_with_one
from diagnostat.tables.checks.sample import CheckedRows, accept
from diagnostat.tables.roles import keys
from diagnostat.tables.roles.assignment import SortedColumns
from diagnostat.tables.roles.linking import Links
from diagnostat.tables.roles.names import patient_rank

_MOST_EXPOSURES = 30


def matched_cohort_question(
    sample: CheckedRows, columns: SortedColumns, links: Links
) -> Question | None:
    aside = {**columns.identifiers, **columns.aside}
    groups = {name: keys.as_codes(cells) for name, cells in keys.candidates(sample, aside).items()}
    exposures = [each for each in sample.columns(_MOST_EXPOSURES) if len(each[0].levels) == 2]
    for name, codes in groups.items():
        if name in sample.accepted or (name in aside and patient_rank(name, aside[name]) in (0, 1)):
            continue
        if name == links.column and not sample.analysis.takes_strata:
            continue  # its rows are kept together already, which is all that can be done
        for variable, cells in exposures:
            if found := sets_with_one(codes, np.nan_to_num(cells)):
                return _question(sample, name, variable.name, found, codes.min() >= 0)
    return None


def _question(
    sample: CheckedRows, name: str, exposure: str, counts: tuple[int, int], is_whole: bool
) -> Question:
    message = Note(
        "{name!r} forms {count} groups of rows, and {found} of them hold exactly one patient with "
        "the rarer value of {exposure!r}. Are these matched sets?",
        name=name,
        count=counts[0],
        found=counts[1],
        exposure=exposure,
    )
    choices = []
    if sample.analysis.takes_strata and not (sample.outcome and sample.outcome.competing):
        label = Note("Yes: compare within sets, by a stratified Cox model")
        choices.append(Choice(label, {"strata": name}))
    if is_whole:
        label = Note("Keep each group's rows together, without comparing within it")
        choices.append(Choice(label, {"patient_id": name}))
    choices.append(accept(name, Note("No, the rows were not matched")))
    return Question("matched_sets", (name,), message, tuple(choices))
