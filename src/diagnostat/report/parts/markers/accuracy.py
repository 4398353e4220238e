"""Accuracy at the cut-offs: the 2 x 2 tables, their measures, and McNemar's test."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from diagnostat.biomarkers.result import MOST_DRAWN, JoinedTests, Marker, Markers
from diagnostat.report.manuscript import refer
from diagnostat.report.parts.performance import two_by_two
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Heading, Paragraph, TableBlock
from diagnostat.text.language import Say, interval
from diagnostat.validation.confusion import Confusion
from diagnostat.wording.marker_findings import mcnemar_findings
from diagnostat.wording.markers import JOINT_TITLES, own_patients_note, titles
from diagnostat.wording.outcomes import horizon_words

_SHARES = ("sensitivity", "specificity")
_PREDICTIVE = ("ppv", "npv", "positive_likelihood_ratio", "negative_likelihood_ratio")
Tests = Sequence[tuple[str, Marker | JoinedTests]]


def accuracy_blocks(result: Markers, shown: Sequence[Marker], say: Say) -> Iterator[Block]:
    outcome = result.cohort.outcome
    named = zip(titles(result, shown, say), shown, strict=True)
    tests: Tests = [
        *((f"{title} {each.positive_if}", each) for title, each in named),
        *((say.note(JOINT_TITLES[key]), each) for key, each in result.joint.items()),
    ]
    notes = [own_patients_note(shown, say)]
    if result.joint:
        notes.append(say("In series, every marker must be positive; in parallel, any one."))
    keys, tables, when = (*_SHARES, "youden"), list[TableBlock](), ""
    if outcome.time:
        when = say("These figures are for the event by {time}.", time=horizon_words(outcome))
    else:
        tables.append(_counts(tests, say))
    caption = say("Sensitivity and specificity at the cut-offs")
    tables.append(_measures(tests, keys, caption, [when, *notes], "accuracy", say))
    basis = say("Predictive values are for the share of patients with the outcome in this sample.")
    if result.prevalence is not None:
        share = numbers.percent(result.prevalence)
        basis = say("Predictive values are for a prevalence of {share}.", share=share)
    caption = say("Predictive values and likelihood ratios at the cut-offs")
    tables.append(_measures(tests, _PREDICTIVE, caption, [when, basis], "predictive", say))
    if not outcome.time:
        tables.append(_agreement(result, tests, say))
    places = say("See {places}.", places=say.listing(refer(each.name) for each in tables))
    yield Heading(say("Accuracy at the cut-offs"))
    yield Paragraph(say.sentences([when, *_sentences(result, say), places]))
    yield from tables
    if not result.mcnemar.empty:
        places = say("See {places}.", places=refer("mcnemar"))
        yield Paragraph(say.sentences([*mcnemar_findings(result), places]))
        yield _mcnemar(result, say)


def _sentences(result: Markers, say: Say) -> Iterator[str]:
    def shares(table: Confusion) -> dict[str, str]:
        return {key: say.measure(key, table.measures[key], level=0.95) for key in _SHARES}

    def held_out(test: Marker | JoinedTests) -> str:
        text = say(
            "In held-out patients they were {sensitivity} and {specificity}.",
            **shares(test.validated),
        )
        return text * bool(test.held_out)

    for marker in result.leading(1):
        yield say(
            "With {name} {rule} taken as positive, sensitivity was {sensitivity} and specificity "
            "{specificity}.",
            name=say("the combination") if marker is result.combined else marker.name,
            rule=marker.positive_if,
            **shares(marker.apparent),
        )
        yield held_out(marker)
        if marker.positive_label and not result.cohort.outcome.time:
            yield say(
                "Its accuracy was {accuracy}, and kappa was {kappa}.",
                accuracy=say.measure("accuracy", marker.apparent.measures["accuracy"], level=0.95),
                kappa=say.estimate(marker.apparent.measures["kappa"], level=0.95),
            )
            yield _kappa_basis(result, say)
    for key, test in result.joint.items():
        yield say(
            "{way}, sensitivity was {sensitivity} and specificity {specificity}.",
            way=JOINT_TITLES[key],
            **shares(test.apparent),
        )
        yield held_out(test)


def _counts(tests: Tests, say: Say) -> TableBlock:
    counts = {title: each.apparent for title, each in tests}
    table = two_by_two(counts, say("Each test against the reference standard"), say)
    p_values = [
        each.p_against_reference if isinstance(each, Marker) else np.nan for _, each in tests
    ]
    if np.isnan(p_values).all():
        return table
    return replace(
        table,
        header=[*table.header, "P"],
        over=[*table.over, ""],
        rows=[[*row, numbers.p_value(p)] for row, p in zip(table.rows, p_values, strict=False)],
        note=say(
            "P is from the exact McNemar test of false positives against false negatives, where "
            "the cut-off was not searched for. A large P does not show that a test agrees with the "
            "reference standard."
        ),
    )


def _kappa_basis(result: Markers, say: Say) -> str:
    if result.prevalence is None:
        return ""
    share = numbers.percent(result.prevalence)
    return say("Accuracy and kappa are for a prevalence of {share}.", share=share)


def _agreement(result: Markers, tests: Tests, say: Say) -> TableBlock:
    basis = _kappa_basis(result, say)
    caption = say("Agreement with the reference standard")
    return _measures(tests, ("accuracy", "kappa"), caption, [basis], "agreement", say)


def _measures(
    tests: Tests, keys: Sequence[str], caption: str, notes: Sequence[str], name: str, say: Say
) -> TableBlock:
    def cells(table: Confusion) -> list[str]:
        found = ((key, table.measures[key]) for key in keys)
        return [say.estimate(e) if key == "kappa" else say.measure(key, e) for key, e in found]

    rows, indented = list[list[str]](), set[int]()
    for title, each in tests:
        rows.append([title, *cells(each.apparent)])
        if each.held_out:
            indented.add(len(rows))
            rows.append([say("Held out"), *cells(each.held_out)])
    held_out = say(
        "A row with a held-out row beneath it is apparent: it judges the cut-off on the patients "
        "that it came from. In the held-out row, each patient is judged by a cut-off that was "
        "chosen without them, so a large difference means that the cut-off is unstable."
    )
    limits = say("Values in brackets are 95% confidence intervals.")
    note = say.sentences([limits, held_out * bool(indented), *notes])
    header = [say("Marker"), *(say("Kappa") if key == "kappa" else say.title(key) for key in keys)]
    return TableBlock(caption, header, rows, note, indented=indented, name=name)


def _mcnemar(result: Markers, say: Say) -> TableBlock:
    names = [each.name for each in result.singles if not each.is_searched]
    rows, strong, pairs = list[list[str]](), set[int](), result.mcnemar
    shown = pairs[pairs["second"].isin(names[:MOST_DRAWN])]
    for (first, second), both in shown.groupby(["first", "second"], sort=False):
        strong.add(len(rows))
        rows.append([say("{first} against {second}", first=first, second=second), *[""] * 7])
        rows += [
            [
                say.title(row["measure"]),
                numbers.count(row["n"]),
                *map(numbers.percent, row[["share_first", "share_second"]]),
                f"{row['only_first']:,}/{row['only_second']:,}",
                say.note(
                    interval(row["difference"], row["lower"], row["upper"], "percent", signed=True)
                ),
                *map(numbers.p_value, row[["p_value", "p_holm"]]),
            ]
            for _, row in both.iterrows()
        ]
    header = ["", "n", say("First test"), say("Second test"), say("Only first/second right")]
    header += [say("Difference (95% CI)"), "P", say("Adjusted P")]
    test = say(
        "P values are from the exact McNemar test, and are adjusted for all {n:,} comparisons. The "
        "intervals are approximate, and are not adjusted.",
        n=len(names) * (len(names) - 1),
    )
    note = say.sentences([say("Each row is of the patients who have both values."), test])
    caption = say("Sensitivity and specificity compared between tests")
    indented = set(range(len(rows))) - strong
    return TableBlock(caption, header, rows, note, 1, strong, indented, name="mcnemar")
