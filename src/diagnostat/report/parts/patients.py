"""Who was studied: the flow of patients, and Table 1."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from diagnostat.families.outcome import Outcome
from diagnostat.report.figures.flow import FlowChart
from diagnostat.report.manuscript import cite
from diagnostat.tables.characteristics import Characteristic, Characteristics, Summary
from diagnostat.text import numbers
from diagnostat.text.blocks import Figure, TableBlock
from diagnostat.text.labels import short, shortened, with_unit
from diagnostat.text.language import Say
from diagnostat.validation.endings import ending_codes, ending_labels

MOST_VARIABLES = 60  # of a Table 1; describe only those that matter most


def outcome_counts(outcome: Outcome, y: np.ndarray, say: Say) -> list[str]:
    """How many patients have each outcome: a line each, for the flow."""
    if outcome.facts.is_amount:
        return []
    labels: Sequence[str] = outcome.classes or (str(outcome.non_event), str(outcome.event))
    if outcome.facts.has_time:
        y, labels = ending_codes(y), ending_labels(y)
    else:
        name = outcome.name if short(outcome.name, 24) == outcome.name else say("Outcome")
        labels = [f"{name} = {label}" for label in shortened(labels, 40)]
    counts = np.bincount(y.astype(np.intp), minlength=len(labels))
    lines = [
        say("{label}: {n:,}", label=label, n=n) for label, n in zip(labels, counts, strict=True)
    ]
    return lines if outcome.classes else [*lines[1:], lines[0]]


def flow_figure(
    read: int,
    left_out: Mapping[str, int],
    cohorts: Mapping[str, np.ndarray],
    outcome: Outcome,
    say: Say,
    elsewhere: Mapping[str, np.ndarray] | None = None,
    lost_elsewhere: Mapping[str, Mapping[str, int]] | None = None,
) -> Figure:
    """`left_out` counts patients by reason. Each cohort is given by its title and its outcomes.

    Cohorts from `elsewhere` are not among the patients `read`, and have their own exclusions.
    """

    def sized(title: str, n: int) -> str:
        return say("{title} (n = {n:,})", title=title, n=n)

    def excluded(lost: Mapping[str, int]) -> list[str]:
        reasons = [say("{label}: {n:,}", label=why, n=n) for why, n in lost.items() if n]
        return [sized(say("Excluded"), sum(lost.values())), *reasons] if reasons else []

    own, apart = (
        [[sized(title, len(y)), *outcome_counts(outcome, y, say)] for title, y in each.items()]
        for each in (cohorts, elsewhere or {})
    )
    for lines, title in zip(apart, elsewhere or {}, strict=True):
        if lost := excluded((lost_elsewhere or {}).get(title, {})):
            lines += [" ", *lost]
    flow = FlowChart([sized(say("Records assessed"), read)], excluded(left_out), own, apart)
    return Figure("flow", say("Flow of patients."), flow.draw, flow.size)


def characteristics_table(
    described: Characteristics,
    caption: str,
    say: Say,
    *,
    over: str = "",
    name: str = "characteristics",
    missing_rows: bool = False,
) -> TableBlock:
    """Table 1. `over` is printed above the groups' labels, such as the outcome's name.

    With `missing_rows`, as suits cohorts, each group's missing values are counted apart.
    """
    found = described.rows
    pooled = all(each.overall for each in found)
    groups = list(zip(map(say.note, described.labels), described.sizes, strict=True))
    groups = [(say("All"), sum(described.sizes))] * (pooled and len(groups) <= 3) + groups
    optional = {
        say("Missing"): not missing_rows
        and any(group.missing for each in found for group in each.groups),
        say("SMD"): len(described.labels) > 1,
        say("Statistic"): any(each.test for each in found),
        "P": any(each.test for each in found),
    }
    header = [
        say("Variable"),
        *(say("{title} (n = {n:,})", title=label, n=n) for label, n in groups),
    ]
    kept = [True] * len(header) + list(optional.values())
    rows, indented = list[list[str]](), set[int]()
    for each in found:
        shown = [each.overall, *each.groups][-len(groups) :]
        summaries = [group for group in shown if group]
        lines = list(_rows(each, summaries, say))
        if missing_rows and any(group.missing for group in summaries):
            blanks = (_share(one.missing, one.missing + one.known, say) for one in summaries)
            lines.append((True, [say("Missing"), *blanks, *[""] * len(optional)]))
        for is_level, cells in lines:
            indented |= {len(rows)} if is_level else set()
            rows.append([cell for cell, keep in zip(cells, kept, strict=True) if keep])
    above = [""] * (len(header) - len(described.labels)) + [over] * len(described.labels)
    header += [title for title, keep in optional.items() if keep]
    above += [""] * (len(header) - len(above))
    note = _note(described, say)
    return TableBlock(
        caption, header, rows, note, indented=indented, over=above if over else (), name=name
    )


def characteristics_methods(described: Characteristics, say: Say) -> str:
    """Sentences for the Methods."""
    return summaries_methods(any(each.test for each in described.rows), say)


def summaries_methods(tested: bool, say: Say) -> str:
    summaries = say(
        "Continuous variables are given as mean ± SD, or as median (quartiles) if skewed, and "
        "categorical variables as n (%). Groups were compared by standardised mean differences "
        "{austin}.",
        austin=cite("austin2009"),
    )
    tests = say(
        "P values are two-sided, from Welch's test, the rank-sum test, or the χ² test (Fisher's "
        "exact test where an expected count was below 5)."
    )
    return say.sentences([summaries, tests * tested])


def _rows(
    each: Characteristic, groups: Sequence[Summary], say: Say
) -> Iterator[tuple[bool, list[str]]]:
    variable, test = each.variable, each.test
    missing = sum(group.missing for group in each.groups)
    total = missing + sum(group.known for group in each.groups)
    statistic = ""
    if test:
        statistic = test.name + f" = {numbers.fixed(test.statistic, 2)}" * math.isfinite(
            test.statistic
        )
    last = [
        _share(missing, total, say) if missing else "0",
        numbers.fixed(each.difference, 2),
        statistic.replace(" ", "\N{NO-BREAK SPACE}"),
        numbers.p_value(test.p_value) if test else "",
    ]
    name = with_unit(variable.name, variable.unit)
    levels = [
        [_counted(group.counts[k], group.shares[k], say) for group in groups]
        for k in range(len(variable.levels))
    ]
    if not levels:
        yield False, [name, *_spreads(groups, each.symmetric, say), *last]
    elif len(levels) == 2:
        yield (
            False,
            [say("{name}: {level}", name=name, level=variable.levels[1]), *levels[1], *last],
        )
    else:
        yield False, [name, *[""] * len(groups), *last]
        for level, cells in zip(variable.levels, levels, strict=True):
            yield True, [level, *cells, *[""] * len(last)]


def _spreads(groups: Sequence[Summary], symmetric: bool, say: Say) -> Iterator[str]:
    """A row's decimals are those that show its spread to two digits, and its middle to three."""
    middles = [group.quartiles[1] for group in groups]
    spreads = [
        group.sd if symmetric else group.quartiles[2] - group.quartiles[0] for group in groups
    ]
    decimals = max(numbers.decimals_for(*spreads, digits=2), min(numbers.decimals_for(*middles), 2))
    for group in groups:
        mean, sd, lower, median, upper = (
            numbers.fixed(x, decimals) for x in (group.mean, group.sd, *group.quartiles)
        )
        if not group.known:
            yield numbers.UNDEFINED
        elif symmetric:
            yield f"{mean}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{sd}"
        else:
            yield say("{median} ({lower}, {upper})", median=median, lower=lower, upper=upper)


def _share(count: int, total: int, say: Say) -> str:
    return _counted(count, count / total if total else math.nan, say)


def _counted(count: int, share: float, say: Say) -> str:
    if math.isnan(share):
        return numbers.UNDEFINED
    return say("{n:,} ({share})", n=count, share=numbers.percent(share).removesuffix("%"))


def _note(described: Characteristics, say: Say) -> str:
    meanings = {
        "t": say("t: Welch's t test"),
        "F": say("F: Welch's analysis of variance"),
        "Z": say("Z: Mann–Whitney test"),
        "H": say("H: Kruskal–Wallis test"),
        "χ²": say("χ²: Pearson's test"),
        "Fisher": say("Fisher: Fisher's exact test"),
    }
    used = {each.test.name for each in described.rows if each.test}
    difference = say("SMD: absolute standardised mean difference")
    if len(described.labels) > 2:
        difference = say("SMD: the largest standardised mean difference between two groups")
    key = [difference] * (len(described.labels) > 1) + [
        text for name, text in meanings.items() if name in used
    ]
    values = say("Values are mean ± SD, median (quartiles) or n (%) of those recorded.")
    return say.sentences([values, say("{text}.", text=say("; ").join(key)) * bool(key)])
