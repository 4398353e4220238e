"""Relative importance in words and tables, for the terminal and for the report."""

from collections.abc import Iterator

import pandas as pd

from diagnostat.importance.result import Importance
from diagnostat.messages import Note
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Bullets, Cautions, Paragraph, TableBlock
from diagnostat.text.brief import Brief
from diagnostat.text.language import Say, interval

TITLES = {
    "lmg": Note("LMG shares"),
    "shapley": Note("Shapley values"),
    "dominance": Note("General dominance"),
    "hierarchical": Note("Hierarchical partitioning"),
    "information": Note("Shapley values"),
    "pmvd": Note("PMVD shares"),
    "criticality": Note("Criticality"),
    "first": Note("Gain when entered first"),
    "last": Note("Gain when entered last"),
    "betasq": Note("Squared standardised coefficients"),
    "pratt": Note("Pratt's measure"),
    "car": Note("Squared CAR scores"),
    "relative_weights": Note("Johnson's relative weights"),
}
SCALES = {
    "r2": "R²",
    "mcfadden": Note("McFadden's R²"),
    "cox_snell": Note("Cox-Snell R²"),
    "nagelkerke": Note("Nagelkerke's R²"),
    "estrella": Note("Estrella's R²"),
    "nats": Note("information (nats)"),
}
CRITERIA = {
    "aic": "AIC",
    "bic": "BIC",
    "cp": Note("Mallows' Cp"),
    "adjusted_r2": Note("adjusted R²"),
}
MOST_ROWS, _IN_GRID = 60, 12
_MOST_SUBSETS = 5


def importance_brief(result: Importance, say: Say) -> Brief:
    how = list(computation(result, say))
    if result.same_as:
        how.append(
            say("The methods {names} give these same shares.", names=say.listing(result.same_as))
        )
    blocks = [*verdict(result, say), shares_table(result, say)]
    blocks += [Paragraph(say.sentences(how)), *details(result, say)]
    title = say("Relative importance of the predictors of {name}", name=result.outcome)
    decisions = map(say.note, result.cohort.decisions if result.cohort else ())
    return Brief(title, [*blocks, Bullets([*decisions, *remarks(result, say).items])])


def measure(result: Importance) -> str:
    """The name of what `total` measures."""
    scale = SCALES[result.scale]
    if result.held_out:
        return Note("held-out ridge {scale}", scale=scale)
    return Note("ridge-penalised {scale}", scale=scale) if result.ridge else scale


def verdict(result: Importance, say: Say) -> Iterator[Block]:
    scale = ""
    if result.scale == "r2":
        scale = say("R² is the part of the outcome's variation that a model explains.")
    elif result.scale != "nats":
        scale = say("On this scale, 0 is no better than chance and 1 is a perfect fit.")
    used = say("The analysis used {n:,} records.", n=result.n_rows) if result.n_rows else ""
    yield Paragraph(say.sentences([used, total(result, say), scale]))
    yield Paragraph(say.sentences(ranking(result, say)))
    yield Cautions(say("Read with care"), [say.note(each) for each in result.cautions])
    yield Paragraph(
        say(
            "Importance describes fit in these data, beside these other variables. It does not "
            "show cause, or the direction of an effect."
        )
    )


def total(result: Importance, say: Say) -> str:
    values = {"measure": measure(result), "total": interval(result.total)}
    if not result.covariates:
        return say("With all the variables, {measure} was {total}.", **values)
    return say(
        "With {covariates} alone, {measure} was {baseline}. The other variables added {total}.",
        covariates=say.listing(result.covariates),
        baseline=interval(result.baseline),
        **values,
    )


def ranking(result: Importance, say: Say) -> Iterator[str]:
    """Which variables lead, and whether the first's lead is more than chance."""
    table = result.table
    leaders = table[table["share"] > 0].head(3)
    if leaders.empty:
        yield say("No variable added anything.")
        return
    named = say.listing(
        say("{name} ({value})", name=name, value=_size(result, row))
        for name, row in leaders.iterrows()
    )
    if result.criterion is not None:
        yield say("Most often in the best subset: {names}.", names=named)
    elif "percent" in table:
        yield say("The largest parts of that total came from {names}.", names=named)
    else:
        yield say("The highest values were those of {names}.", names=named)
    if result.samples is not None and len(table) > 1:
        pair = result.differences(2).iloc[0]
        gap = interval(*pair[["difference", "lower", "upper"]], level=result.level)
        values = {"first": pair["larger"], "second": pair["smaller"], "gap": gap}
        if pair["lower"] > 0:
            yield say("{first} was clearly ahead of {second}, by {gap}.", **values)
        else:
            yield say(
                "{first} and {second} differed by {gap}, so their order may be due to chance.",
                **values,
            )


def _size(result: Importance, row: pd.Series) -> str:
    if result.criterion is not None:
        return numbers.percent(row["share"])
    return numbers.percent(row["percent"] / 100) if "percent" in row else interval(row["share"])


def shares_table(result: Importance, say: Say) -> TableBlock:
    table = result.table.head(MOST_ROWS)
    share = say("Share") if result.joint is None else say("Independent (I)")
    columns = {say("Variable"): list(map(str, table.index))}
    if result.criterion is not None:
        columns[say("Samples")] = [numbers.percent(each) for each in table["share"]]
    elif "lower" in table:
        share = say("{title} ({level:g}% CI)", title=share, level=100 * result.level)
        limits = table[["share", "lower", "upper"]].to_numpy()
        columns[share] = [say.note(interval(*row)) for row in limits]
    else:
        columns[share] = _cells(table["share"])
    if "percent" in table:
        columns[say("Part of total")] = [numbers.percent(each / 100) for each in table["percent"]]
    if "lower" in table:
        columns[say("{title} ({level:g}% CI)", title=say("Rank"), level=100 * result.level)] = [
            say("{estimate} ({lower} to {upper})", estimate=rank, lower=best, upper=worst)
            for rank, best, worst in table[["rank", "rank_lower", "rank_upper"]].to_numpy()
        ]
    else:
        columns[say("Rank")] = list(map(str, table["rank"]))
    if result.joint is not None:
        columns[say("Joint (J)")] = _cells(table["joint"])
    columns |= {say.note(TITLES[name]): _cells(table[name]) for name in table if name in TITLES}
    caption = say("Relative importance: {method}", method=TITLES[result.method])
    rows = list(zip(*columns.values(), strict=True))
    note = [shown_of(len(table), result, say)]
    if "lower" in table and result.method != "pratt":
        note.append(
            say("A share is never negative, so an interval above 0 is no test of significance.")
        )
    return TableBlock(caption, list(columns), rows, say.sentences(note), name="importance")


def shown_of(shown: int, result: Importance, say: Say) -> str:
    count = len(result.shares)
    return say("The largest {shown} of {count:,}.", shown=shown, count=count) * (shown < count)


def _cells(values: pd.Series) -> list[str]:
    decimals = int(min(max(numbers.decimals_for(*values), 3), 6))
    return [numbers.fixed(each, decimals) for each in values]


def computation(result: Importance, say: Say) -> Iterator[str]:
    """How exact the shares and their intervals are."""
    if result.criterion is not None:
        yield say(
            "The best of all subsets by {criterion} was found in each of {count:,} bootstrap "
            "samples.",
            criterion=CRITERIA[result.criterion],
            count=result.n_samples,
        )
    elif result.exact or result.standard_errors is None:
        yield say("The values are exact.")
    else:
        yield say(
            "The values were estimated from {orders:,} random orders of entry, with a Monte Carlo "
            "standard error of at most {error}.",
            orders=result.orders,
            error=numbers.number(result.standard_errors.max(), 1),
        )
    if result.samples is not None:
        yield say(
            "Intervals are percentiles of {count:,} bootstrap samples of patients.",
            count=result.n_samples,
        )
    if result.sample_orders:
        yield say("Each sample was evaluated along {n} random orders.", n=result.sample_orders)


def details(result: Importance, say: Say) -> Iterator[Block]:
    """The tables that only dominance analysis and criticality have."""
    order = result.table.index
    if result.method == "dominance" and result.conditional is not None and len(order) <= _IN_GRID:
        gains = result.conditional.loc[order]
        yield TableBlock(
            say("Conditional dominance: the mean gain, by the number of other variables"),
            [say("Variable"), *map(str, gains.columns)],
            [[str(name), *map(numbers.fixed, row)] for name, row in gains.iterrows()],
        )
    if result.complete is not None:
        wins = result.complete.loc[order, order] == 1
        rows = [
            [str(name), say.listing(order[row], 30)] for name, row in wins.iterrows() if any(row)
        ]
        header = [say("Variable"), say("Dominates")]
        none = Paragraph(say("No variable added more than another in every sub-model."))
        caption = say("Complete dominance: adding more than another in every sub-model")
        yield TableBlock(caption, header, rows, text_columns=2) if rows else none
    if result.best_subsets is not None:
        best = result.best_subsets.head(_MOST_SUBSETS).to_numpy()
        rows = [[say.listing(names, 30) or say("None"), numbers.percent(f)] for names, f in best]
        yield TableBlock(say("Best subsets"), [say("Variables"), say("Samples")], rows)


def remarks(result: Importance, say: Say) -> Bullets:
    """The notes that are no cautions."""
    return Bullets([say.note(note) for note in result.notes if note not in result.cautions])
