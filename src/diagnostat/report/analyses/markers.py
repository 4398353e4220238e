"""The manuscript of a comparison of single markers."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from diagnostat.biomarkers.result import Marker, Markers
from diagnostat.report.labels_sheet import sheet_file
from diagnostat.report.manuscript import Report, cite, compose, refer
from diagnostat.report.parts.patients import (
    characteristics_methods,
    characteristics_table,
    flow_figure,
)
from diagnostat.report.parts.performance import two_by_two
from diagnostat.report.parts.roc import roc_figure
from diagnostat.report.voice import report_voice
from diagnostat.report.writing import write_report
from diagnostat.tables.characteristics import Characteristics, by_outcome
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Paragraph, TableBlock
from diagnostat.text.language import Say, interval
from diagnostat.wording.markers import findings, markers_brief, titles
from diagnostat.wording.relabelled import relabelled

_MOST_IN_TABLES, _MOST_IN_FIGURE = 30, 6
_RATIOS = ("positive_likelihood_ratio", "negative_likelihood_ratio")


def write_markers(
    result: Markers, out: str | Path, lang: str = "en", *, style: str = "colour"
) -> None:
    """Write report.html, report.docx, the figures, markers.json, markers.csv and pairs.csv.

    >>> import tempfile, pandas as pd
    >>> from diagnostat.biomarkers.analysis import markers
    >>> table = pd.DataFrame({"crp": [2, 3, 5, 14, 6, 9, 12, 20.5], "ill": [0] * 4 + [1] * 4})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_markers(markers(table, "ill"), folder)
    """
    content = json.dumps(result.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
    write_report(
        markers_report(relabelled(result), report_voice(lang)),
        out,
        {
            "markers.json": content + "\n",
            "markers.csv": result.table.reset_index(),
            "pairs.csv": result.pairs,
            **sheet_file(result.cohort, out, lang),
        },
        style=style,
    )


def markers_report(result: Markers, say: Say) -> Report:
    cohort, shown = result.cohort, list(result.markers.values())[:_MOST_IN_TABLES]
    positions = [k for k, v in enumerate(cohort.variables) if v.name in {m.name for m in shown}]
    described = by_outcome(
        [cohort.variables[k] for k in positions],
        cohort.values[:, positions],
        cohort.outcome,
        cohort.y,
        tests=cohort.patients is None,
    )
    title, verdict, *_ = markers_brief(result, say)
    counts = {each.name: each.apparent for each in shown}
    return compose(
        title,
        say,
        verdict=verdict,
        methods=[Paragraph(text) for text in _methods(result, described, say)],
        results=_results(result, shown, described, say),
        supplement=[two_by_two(counts, say("Patients on each side of the cut-offs"), say)],
    )


def _methods(result: Markers, described: Characteristics, say: Say) -> Iterator[str]:
    each, clustered = list(result.markers.values()), result.cohort.patients is not None
    yield say.sentences([*result.cohort.decisions, characteristics_methods(described, say)])
    ranking = say(
        "Each marker was assessed in the patients who had a value for it, by the area under the "
        "ROC curve (AUC) with DeLong's confidence interval {delong}.",
        delong=cite("delong1988"),
    )
    pairs = say(
        "Pairs of markers were compared by DeLong's test in the patients who had both. P values "
        "were adjusted by Holm's method for the number of markers, or of pairs {holm}.",
        holm=cite("holm1979"),
    )
    repeated = say("Variances allow for several records from one patient.")
    yield say.sentences([ranking, pairs * (len(each) > 1), repeated * clustered])
    sentences = []
    if given := [marker.name for marker in each if marker.given]:
        sentences.append(
            say("The cut-offs of {names} were specified in advance.", names=say.listing(given))
        )
    if len(given) < len(each):
        sentences.append(
            say(
                "Where no cut-off was specified, the one with the greatest Youden index was taken "
                "{youden}, midway between two observed values.",
                youden=cite("youden1950"),
            )
        )
    if any(marker.held_out for marker in each):
        sentences.append(
            say(
                "Since a choice made from the data flatters itself, held-out figures were obtained "
                "by {folds}-fold cross-validation with {repeats} repeat{repeats:plural}, in which "
                "every direction and cut-off that came from the data was chosen again within the "
                "training folds.",
                folds=result.folds,
                repeats=result.repeats,
            )
        )
    sentences.append(
        say(
            "Intervals for proportions are Wilson's {wilson}, and those for likelihood ratios are "
            "symmetric on the log scale.",
            wilson=cite("wilson1927"),
        )
    )
    yield say.sentences(sentences)


def _results(
    result: Markers, shown: Sequence[Marker], described: Characteristics, say: Say
) -> Iterator[Block]:
    cohort, best, drawn = result.cohort, result.best, shown[:_MOST_IN_FIGURE]
    yield Paragraph(
        say(
            "The analysis included {n:,} records, of which {events:,} ({share}) had the outcome "
            "({flow}, {table}).",
            n=len(cohort.y),
            events=int(cohort.y.sum()),
            share=numbers.percent(cohort.y.mean()),
            flow=refer("flow"),
            table=refer("characteristics"),
        )
    )
    flow, cohorts = cohort.flow, {say("Analysed"): cohort.y}
    yield flow_figure(flow.read, flow.left_out, cohorts, cohort.outcome, say)
    yield characteristics_table(described, say("Markers by outcome"), say, over=cohort.outcome.name)
    where = say(
        "{table} and {figure} show the markers' discrimination.",
        table=refer("aucs"),
        figure=refer("roc"),
    )
    yield Paragraph(say.sentences([where, *findings(result)]))
    yield _auc_table(result, shown, say)
    caption = say("ROC curves of the markers.")
    if len(drawn) < len(result.markers):
        caption = say("ROC curves of the {n} markers with the highest AUCs.", n=len(drawn))
    if any(len(marker.scores.y) < len(cohort.y) for marker in drawn):
        own = say("Each is of the patients who have that marker, so compare them only in pairs.")
        caption = say.sentences([caption, own])
    yield roc_figure({m.name: m.scores for m in drawn}, [m.auc for m in drawn], caption, say)
    if len(drawn) > 1:
        yield _pairs_table(result, [marker.name for marker in drawn], say)
    yield Paragraph(_at_cutoff(best, say))
    yield _cutoff_table(
        result,
        shown,
        ("sensitivity", "specificity", "youden"),
        say("Sensitivity and specificity at the cut-offs"),
        "",
        "accuracy",
        say,
    )
    basis = (
        say("Predictive values are for the share of patients with the outcome in this sample.")
        if result.prevalence is None
        else say(
            "Predictive values are for a prevalence of {share}.",
            share=numbers.percent(result.prevalence),
        )
    )
    caption = say("Predictive values and likelihood ratios at the cut-offs")
    yield _cutoff_table(result, shown, ("ppv", "npv", *_RATIOS), caption, basis, "predictive", say)


def _at_cutoff(marker: Marker, say: Say) -> str:
    keys = ("sensitivity", "specificity")
    own = say(
        "With {name} {rule} taken as positive, sensitivity was {sensitivity} and specificity "
        "{specificity} ({table}, {other}).",
        name=marker.name,
        rule=marker.positive_if,
        table=refer("accuracy"),
        other=refer("predictive"),
        **{key: say.measure(key, marker.apparent.measures[key], level=0.95) for key in keys},
    )
    held_out = say(
        "In held-out patients they were {sensitivity} and {specificity}.",
        **{key: say.measure(key, marker.validated.measures[key], level=0.95) for key in keys},
    )
    return say.sentences([own, held_out * bool(marker.held_out)])


def _auc_table(result: Markers, shown: Sequence[Marker], say: Say) -> TableBlock:
    directions = {"higher": say("Higher"), "lower": say("Lower")}
    rows = [
        [
            title,
            each.positive_label or directions[each.direction],
            f"{int(each.scores.y.sum()):,}/{len(each.scores.y):,}",
            say.estimate(each.auc),
            *map(numbers.p_value, (each.p_value, each.p_holm)),
        ]
        for title, each in zip(titles(result, shown), shown, strict=True)
    ]
    header = [say("Marker"), say("Values that suggest the outcome"), say("Events/total")]
    header += [say("AUC (95% CI)"), "P", say("Adjusted P")]
    test = say("P is against an AUC of 0.5.")
    cut = say(
        "Of {count:,} markers, those with the highest AUCs are shown.", count=len(result.markers)
    )
    note = say.sentences([test, cut * (len(shown) < len(result.markers))])
    return TableBlock(say("Discrimination of each marker"), header, rows, note, 2, name="aucs")


def _pairs_table(result: Markers, names: Sequence[str], say: Say) -> TableBlock:
    rows = [
        [
            pair.first,
            pair.second,
            numbers.count(pair.n),
            *map(numbers.fixed, (pair.auc_first, pair.auc_second)),
            say.note(interval(pair.difference, pair.lower, pair.upper, signed=True)),
            *map(numbers.p_value, (pair.p_value, pair.p_holm)),
        ]
        for pair in result.pairs[result.pairs["second"].isin(names)].itertuples()
    ]
    header = [say("Marker"), say("Compared with"), "n", say("First AUC"), say("Second AUC")]
    header.append(say("Difference in AUC (95% CI)"))
    count = len(result.markers)
    note = say(
        "P values are from DeLong's test, and are adjusted for all {n:,} pair{n:plural}. The "
        "intervals are not adjusted.",
        n=count * (count - 1) // 2,
    )
    note = say.sentences([say("Each row is of the patients who have both values."), note])
    return TableBlock(
        say("Comparisons between markers"), [*header, "P", say("Adjusted P")], rows, note, 2
    )


def _cutoff_table(
    result: Markers,
    shown: Sequence[Marker],
    keys: Sequence[str],
    caption: str,
    note: str,
    name: str,
    say: Say,
) -> TableBlock:
    rows, indented = list[list[str]](), set[int]()
    for title, each in zip(titles(result, shown), shown, strict=True):
        for label, table in (
            (f"{title} {each.positive_if}", each.apparent),
            (say("Held out"), each.held_out),
        ):
            if table is not None:
                indented |= {len(rows)} if table is each.held_out else set()
                rows.append([label, *(say.measure(key, table.measures[key]) for key in keys)])
    held_out = say(
        "A marker's first row is apparent: it judges the cut-off on the patients that it came "
        "from. In the held-out row, each patient is judged by a cut-off that was chosen without "
        "them, so a large difference means that the cut-off is unstable."
    )
    limits = say("Values in brackets are 95% confidence intervals.")
    note = say.sentences([limits, held_out * bool(indented), note])
    header = [say("Marker"), *map(say.title, keys)]
    return TableBlock(caption, header, rows, note, indented=indented, name=name)
