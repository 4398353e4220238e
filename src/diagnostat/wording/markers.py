"""Markers and tests in a few lines: the verdict, its table and its cautions."""

from collections.abc import Iterator, Sequence

from diagnostat.biomarkers.result import JoinedTests, Marker, Markers
from diagnostat.linear.unpenalized.logistic import MAXIMUM_LIKELIHOOD
from diagnostat.messages import Note
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.labels import short, with_unit
from diagnostat.text.language import Say, series
from diagnostat.wording import marker_findings as findings
from diagnostat.wording.outcomes import event_words

_MOST_IN_BRIEF = 12
JOINT_TITLES = {"series": Note("In series"), "parallel": Note("In parallel")}
JOINT_RULES = {"series": Note("All positive"), "parallel": Note("Any positive")}


def markers_brief(result: Markers, say: Say) -> Brief:
    sentences = [
        *findings.ranking_findings(result),
        *findings.combination_findings(result),
        *findings.mcnemar_findings(result),
        *findings.split_findings(result),
    ]
    blocks: list[Block] = [Paragraph(say.sentences(sentences)), _table(result, say)]
    if cautions := list(_cautions(result)):
        blocks.append(Cautions(say("Cautions"), [say.note(each) for each in cautions]))
    if notes := [*result.cohort.decisions, *result.notes]:
        blocks.append(Bullets([say.note(each) for each in notes]))
    return Brief(_title(result, say), blocks)


def titles(result: Markers, shown: Sequence[Marker], say: Say) -> list[str]:
    units = {variable.name: variable.unit for variable in result.cohort.variables}
    return [
        say.note(each.name) if each is result.combined else with_unit(each.name, units[each.name])
        for each in shown
    ]


def _title(result: Markers, say: Say) -> str:
    outcome = result.cohort.outcome
    event = short(event_words(outcome), 60)
    if len(result.markers) == 1:
        name = result.best.name
        if outcome.time:
            return say("Prognostic value of {name} for {event}", name=name, event=event)
        return say("Diagnostic value of {name} for {event}", name=name, event=event)
    if outcome.time:
        return say("Prognostic value of each marker for {event}", event=event)
    if result.combined:
        return say("Diagnostic value of markers, alone and combined, for {event}", event=event)
    return say("Diagnostic value of each marker for {event}", event=event)


def _table(result: Markers, say: Say) -> TableBlock:
    shown, rows = result.leading(_MOST_IN_BRIEF), []
    for title, each in zip(titles(result, shown, say), shown, strict=True):
        auc = say.estimate(each.auc)
        if each.held_out_auc:
            auc = " → ".join(numbers.fixed(e.estimate) for e in (each.auc, each.held_out_auc))
        rows.append([title, each.positive_if, auc, *_shares(each)])
    for key, test in result.joint.items():
        named = map(say.note, (JOINT_TITLES[key], JOINT_RULES[key]))
        rows.append([*named, numbers.UNDEFINED, *_shares(test)])
    header = [say("Marker"), say("Positive if")]
    header += map(say.title, ("auc", "sensitivity", "specificity"))
    note = say(
        "After the arrow is the held-out figure, for which each patient is judged by a cut-off "
        "that was chosen without them. A large difference means that the cut-off is unstable."
    )
    caption = say("The {n} markers with the highest AUCs", n=_MOST_IN_BRIEF)
    refitted = say("The combination's regression was also fitted without them.")
    notes = [
        note * any(each.held_out for each in shown),
        refitted * bool(result.combined),
        own_patients_note(shown, say),
    ]
    caption *= len(shown) < len(result.markers)
    return TableBlock(caption, header, rows, say.sentences(notes), text_columns=2)


def own_patients_note(shown: Sequence[Marker], say: Say) -> str:
    """Nothing, if the markers have the same blanks."""
    note = say(
        "Each row is of the patients who have that marker, so compare markers only in pairs."
    )
    return note * any((each.known != shown[0].known).any() for each in shown)


def _cautions(result: Markers) -> Iterator[str]:
    each = list(result.markers.values())
    if not (any(marker.beats_chance for marker in each) or findings.clear_splits(result)):
        yield Note("No marker is clearly better than chance. Do not use the cut-offs.")
    elif len(result.singles) > 5:
        yield Note("The best of many markers is partly lucky. Confirm it in new patients.")
    if wrong := [m.name for m in each if m.is_contradicted]:
        yield Note(
            "For {names}, the data point the other way from the cut-off that was given.",
            names=series(wrong),
        )
    if odd := [m.name for m in each if m.given and m.called.all() == m.called.any()]:
        yield Note(
            "For {names}, all patients lie on one side of the cut-off. Check its unit.",
            names=series(odd),
        )
    if turned := [m.name for m in each if m.is_reversed]:
        yield Note(
            "For {names}, it is the negative result that points to the outcome, so that was taken "
            "as positive. If this is unexpected, check the coding and `event`.",
            names=series(turned),
        )
    if result.combination and result.combination.method != MAXIMUM_LIKELIHOOD:
        yield Note(
            "The markers separate some or all of the outcomes perfectly, so the combination's "
            "coefficients were penalised to keep them finite. Their sizes are uncertain."
        )


def _shares(test: Marker | JoinedTests) -> Iterator[str]:
    for key in ("sensitivity", "specificity"):
        tables = filter(None, (test.apparent, test.held_out))
        yield " → ".join(numbers.percent(table.measures[key].estimate) for table in tables)
