"""Judge each marker alone, each pair against one another, and all of them together."""

from dataclasses import replace
from math import comb
from typing import Unpack

import numpy as np
import pandas as pd

from diagnostat.biomarkers.alone import discrimination, judge_alone
from diagnostat.biomarkers.columns import LEAST_PATIENTS, marker_columns
from diagnostat.biomarkers.comparison import compare_at_horizons, compare_pairs, compare_tests, holm
from diagnostat.biomarkers.cutoffs import CutoffRule, Cutoffs, given_rules
from diagnostat.biomarkers.panel import Panel, standards_of
from diagnostat.biomarkers.result import COMBINED, MOST_DRAWN, Marker, Markers
from diagnostat.biomarkers.together import combine_markers, joint_tests, require_combinable
from diagnostat.errors import Choice, DataError, Question, ask
from diagnostat.messages import Note
from diagnostat.options.checking import checked
from diagnostat.runtime.progress import Progress, begin_stage
from diagnostat.tables.answers import Answers
from diagnostat.tables.checks.outcomes import usual_horizon
from diagnostat.tables.cohort import Cohort, prepare_cohort
from diagnostat.tables.reading import Names, Table, TableLike
from diagnostat.tables.roles.target import Horizons
from diagnostat.validation.roc import Ranked

MOST_COMPARED = 500  # markers; their pairs already fill 124,750 rows
_MOST_ONE_BY_ONE = 20  # markers, where each pair is worked out by itself
_FEW_ROWS = 5000  # with more, one repeat of the folds is steady enough


@checked("markers")
def markers(
    table: TableLike | Table,
    outcome: str,
    event: object = None,
    *,
    predictors: Names = None,
    combine: bool = False,
    time: str | None = None,
    horizon: Horizons = None,
    competing: object = None,
    complete_cases: bool = False,
    cutoffs: Cutoffs = None,
    prevalence: float | None = None,
    exclude: Names = None,
    categorical: Names = None,
    patient_id: str | None = None,
    folds: int = 10,
    repeats: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    **answers: Unpack[Answers],
) -> Markers:
    """Each marker's AUC, cut-off and accuracy at it, and DeLong's test of each pair.

    A cut-off is Youden's unless `cutoffs` gives it, as {"crp": ">=10"} or, to leave the direction
    to the data, {"crp": 10}. Held-out figures choose the direction and the cut-off again without
    the patients that they judge. Give the population's `prevalence` for a case-control sample.

    `combine` adds their regression as `markers["combined"]`, and tests in series and in parallel,
    all in the patients who have every marker. With `time`, the AUCs are those at each `horizon`,
    and a cut-off is the one that best parts survival.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"crp": [2, 3, 5, 14, 6, 9, 12, 20.5], "ill": [0] * 4 + [1] * 4})
    >>> crp = markers(table, "ill").markers["crp"]
    >>> crp.auc.estimate, crp.direction, crp.cutoff
    (0.8125, 'higher', 5.5)
    """
    if time and prevalence is not None:
        raise DataError("`prevalence` is for a case-control sample. With `time`, leave it out.")
    cohort = prepare_cohort(
        table,
        outcome,
        event,
        time=time,
        horizon=horizon,
        competing=competing,
        predictors=predictors,
        exclude=exclude,
        categorical=categorical,
        patient_id=patient_id,
        analysis="markers",
        **answers,
    )
    if time and not cohort.outcome.horizons:
        ask([_horizon_question(cohort)])
    cohort, columns = marker_columns(cohort, combine or complete_cases)
    labels = {name: each.labels for name, each in columns.items()}
    labels |= {COMBINED: ()} if combine and not time else {}
    rules = given_rules(cutoffs, labels, cohort.set_aside)
    rarer = min(standards_of(cohort.outcome, cohort.y, cohort.patients)[0].counts)
    if combine:
        require_combinable(list(columns), rarer, folds)
        _require_a_risk(rules.get(COMBINED))
    shape = repeats or (5 if len(cohort.y) <= _FEW_ROWS else 1), min(folds, rarer)
    values = {name: each.values for name, each in columns.items()}
    panel = Panel.drawn(
        cohort.outcome, cohort.y, cohort.patients, list(values.values()), shape, prevalence, seed
    )
    begin_stage(progress, Note("Judging each marker"))
    found, held_out = {}, {}
    for name, column in columns.items():
        found[name], held_out[name] = judge_alone(name, column, panel, rules.get(name))
        if progress:
            progress(len(found), len(columns))
    found = dict(sorted(_adjusted(found).items(), key=lambda each: -each[1].auc.estimate))
    begin_stage(progress, Note("Comparing the markers"))
    scores = {n: values[n] if each.rule.higher else -values[n] for n, each in found.items()}
    tests = [(n, each) for n, each in found.items() if not (each.is_searched or time)]
    result = Markers(
        cohort,
        found | _on_shared_rows(found, scores, panel),
        _pairs(scores, panel),
        prevalence,
        folds=shape[1],
        repeats=shape[0],
        mcnemar=compare_tests(dict(tests[:_MOST_ONE_BY_ONE]), panel, 2 * comb(len(tests), 2)),
    )
    if not combine:
        return result
    begin_stage(progress, Note("Combining the markers"))
    combined, equation, pairs = combine_markers(found, values, panel, rules.get(COMBINED))
    return replace(
        result,
        markers=found | {COMBINED: combined},
        pairs=pd.concat([result.pairs, pairs], ignore_index=True),
        combination=equation,
        joint=joint_tests(found, held_out, panel),
    )


def _horizon_question(cohort: Cohort) -> Question:
    usual = usual_horizon(cohort.y[:, 0], cohort.y[:, 1])
    message = Note(
        "At what time should the markers be judged? Give `horizon` in the unit of {name!r}.",
        name=cohort.outcome.time,
    )
    choice = Choice(Note("Judge them at {time:g}", time=usual), {"horizon": usual})
    return Question("horizon", (str(cohort.outcome.time),), message, (choice,))


def _require_a_risk(rule: CutoffRule | None) -> None:
    if rule and not (0 < rule.cutoff < 1 and (rule.higher or not rule.sign)):
        raise DataError(
            "The combination is a probability. In `cutoffs`, give it as in combined>=0.3."
        )


def _adjusted(found: dict[str, Marker]) -> dict[str, Marker]:
    """With Holm's adjustment for the number of markers."""
    each, adjusted = found.values(), {}
    of_aucs = holm(np.array([marker.p_value for marker in each]), len(found))
    of_splits = holm(np.array([m.split.p_value if m.split else np.nan for m in each]), len(found))
    for (name, marker), p, other in zip(found.items(), of_aucs, of_splits, strict=True):
        split = marker.split and replace(marker.split, p_holm=other)
        adjusted[name] = replace(marker, p_holm=p, split=split)
    return adjusted


def _pairs(scores: dict[str, np.ndarray], panel: Panel) -> pd.DataFrame:
    n_tests, best_first = comb(len(scores), 2), list(scores.items())
    if panel.outcome.time:
        return compare_at_horizons(dict(best_first[:_MOST_ONE_BY_ONE]), panel, n_tests)
    ranked = {
        n: Ranked(each, panel.y == 1, panel.patients) for n, each in best_first[:MOST_COMPARED]
    }
    return compare_pairs(ranked, n_tests)


def _on_shared_rows(
    found: dict[str, Marker], scores: dict[str, np.ndarray], panel: Panel
) -> dict[str, Marker]:
    """Curves in one figure must be of the same patients, if enough have all of those markers."""
    drawn = dict(list(found.items())[:MOST_DRAWN])
    kept = np.all([each.known for each in drawn.values()], axis=0)
    if all(np.array_equal(each.known, kept) for each in drawn.values()):
        return {}
    shared = panel.of_rows(kept)
    if min(min(each.counts) for each in shared.standards) < LEAST_PATIENTS:
        return {}
    return {n: replace(m, shared=discrimination(shared, scores[n][kept])) for n, m in drawn.items()}
