"""What was found about markers. A sentence claims only what its own test supports."""

from collections.abc import Iterator

import numpy as np

from diagnostat.biomarkers.result import Marker, Markers
from diagnostat.messages import Note
from diagnostat.text import numbers
from diagnostat.text.language import interval, series
from diagnostat.validation.intervals import Estimate
from diagnostat.wording.outcomes import horizon_words

_MOST_CLAIMS = 3  # of one kind


def _with_limits(value: Estimate) -> str:
    return interval(value.estimate, value.lower, value.upper, level=0.95)


def hazard_ratio(value: Estimate) -> str:
    return interval(value.estimate, value.lower, value.upper, "ratio", level=0.95)


def _patients_with(result: Markers, rows: np.ndarray) -> int:
    patients = result.cohort.patients
    return int(rows.sum()) if patients is None else len(np.unique(patients[rows]))


def ranking_findings(result: Markers) -> Iterator[str]:
    best, count, outcome = result.best, len(result.singles), result.cohort.outcome
    if outcome.time:
        yield Note("The following AUCs are at {time}.", time=horizon_words(outcome))
    auc = _with_limits(best.auc)
    if count == 1:
        p = numbers.p_statement(best.p_value)
        yield Note("The AUC of {name} was {auc}; {p}.", name=best.name, auc=auc, p=p)
        return
    real = sum(each.beats_chance for each in result.singles)
    yield Note(
        "After adjustment for their number, {real} of {count} markers discriminated better "
        "than chance.",
        real=real,
        count=count,
    )
    yield Note("The highest AUC was that of {name}, {auc}.", name=best.name, auc=auc)
    pair = result.pairs.iloc[0]
    if real and np.isfinite(pair["p_holm"]):
        gap = interval(pair["difference"], pair["lower"], pair["upper"], signed=True, level=0.95)
        yield Note(
            "In the {n:,} patients with both values, it was {first} against {second} for "
            "the next marker, {name}: a difference of {gap}; adjusted {p}.",
            n=_patients_with(result, best.known & result.singles[1].known),
            first=numbers.fixed(pair["auc_first"]),
            second=numbers.fixed(pair["auc_second"]),
            name=pair["second"],
            gap=gap,
            p=numbers.p_statement(pair["p_holm"]),
        )
        if pair["p_holm"] >= 0.05:
            yield Note("So neither was shown to be the better.")


def combination_findings(result: Markers) -> Iterator[str]:
    if not (combined := result.combined) or not combined.held_out_auc:
        return
    yield Note(
        "The combination had an apparent AUC of {apparent}, and a held-out AUC of {held_out}.",
        apparent=_with_limits(combined.auc),
        held_out=_with_limits(combined.held_out_auc),
    )
    pairs = result.pairs_of(combined=True)
    # The regression may turn a marker round, so beating it the wrong way round shows nothing.
    fair = ~pairs["second"].isin([each.name for each in result.singles if each.is_contradicted])
    for _, best in pairs[fair].head(1).iterrows():
        yield Note(
            "Held out, it differed from {name} alone by {gap}; adjusted {p}.",
            name=best["second"],
            gap=interval(best["difference"], best["lower"], best["upper"], signed=True, level=0.95),
            p=numbers.p_statement(best["p_holm"]),
        )
    beaten = fair & (pairs["difference"] > 0) & (pairs["p_holm"] < 0.05) & combined.beats_chance
    if beaten.all():
        yield Note("It discriminated better than each of its markers.")
    else:
        names = series(pairs["second"][~beaten])
        yield Note("It was not shown to discriminate better than {names}.", names=names)


def mcnemar_findings(result: Markers) -> Iterator[str]:
    if result.mcnemar.empty:
        return
    clear = result.mcnemar[result.mcnemar["p_holm"] < 0.05].sort_values("p_value")
    if clear.empty:
        yield Note("McNemar's test showed no clear difference in sensitivity or specificity.")
    for _, row in clear.head(_MOST_CLAIMS).iterrows():
        high, low = ("first", "second") if row["difference"] > 0 else ("second", "first")
        values = {
            "first": row[high],
            "second": row[low],
            "high": numbers.percent(row[f"share_{high}"]),
            "low": numbers.percent(row[f"share_{low}"]),
            "p": numbers.p_statement(row["p_holm"]),
        }
        if row["measure"] == "sensitivity":
            yield Note(
                "{first} was more sensitive than {second} ({high} against {low}; McNemar's test, "
                "adjusted {p}).",
                **values,
            )
        else:
            yield Note(
                "{first} was more specific than {second} ({high} against {low}; McNemar's test, "
                "adjusted {p}).",
                **values,
            )


def clear_splits(result: Markers) -> list[Marker]:
    """The markers whose groups differ, allowing for the search and for the number of markers."""
    tested = [(m.split.p_holm, k) for k, m in enumerate(result.singles) if m.split]
    return [result.singles[k] for _, k in sorted(each for each in tested if each[0] < 0.05)]


def split_findings(result: Markers) -> Iterator[str]:
    if not (outcome := result.cohort.outcome).time:
        return
    if not (clear := clear_splits(result)):
        yield Note("No marker's cut-off clearly parted the patients by their outcomes.")
    for each in clear[:_MOST_CLAIMS]:
        assert each.split is not None
        ratio = (each.held_out_split or each.split).ratio
        values = {"name": each.name, "rule": each.positive_if}
        p, measure = numbers.p_statement(each.split.p_holm), outcome.facts.effect.abbreviation
        if each.is_searched:
            yield Note(
                "Outcomes differed at the cut-off {name} {rule}, allowing for the search (adjusted "
                "{p}).",
                **values,
                p=p,
            )
        else:
            yield Note("Outcomes differed by whether {name} {rule} (adjusted {p}).", **values, p=p)
        if ratio.has_interval and each.held_out_split:
            yield Note(
                "The held-out {measure} was {ratio}.", measure=measure, ratio=hazard_ratio(ratio)
            )
        elif ratio.has_interval:
            yield Note("The {measure} was {ratio}.", measure=measure, ratio=hazard_ratio(ratio))
    if others := [each.name for each in clear[_MOST_CLAIMS:]]:
        yield Note("Outcomes also differed at the cut-offs of {names}.", names=series(others))
