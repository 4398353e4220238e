"""Questions about values that are not measurements."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from diagnostat.errors import Choice, Question, first_few
from diagnostat.messages import Note
from diagnostat.tables.checks import magnitudes, suspects
from diagnostat.tables.checks.sample import CheckedRows, accept, leave_out
from diagnostat.tables.typing.cells import level_name, narrow

_GRID = np.linspace(0, 1, 100)
_DASHES = ("-", "--", "---", "–", "—", "——")


def value_questions(sample: CheckedRows) -> Iterator[Question]:
    """Every column is screened at once on the sample. Only suspects are looked at whole."""
    zeros_are_usual = np.sum((sample.quantile(0.5) == 0) & (sample.distinct > 10)) >= 10
    for position in np.flatnonzero(sample.numeric & _suspects(sample)).tolist():
        name, cells = sample.variables[position].name, sample.values[:, position]
        if len(cells) == sample.cells.shape[1] or _shows_in_sample(sample, position):
            yield from _about(sample, name, cells, bool(zeros_are_usual))
    if sample.outcome and sample.outcome.facts.is_amount:
        yield from _about(sample, sample.outcome.name, sample.y, False, predictor=False)
    elif sample.outcome and sample.outcome.time:
        times = np.where(sample.y[:, 0] > 0, sample.y[:, 0], np.nan)
        # Follow-up piles up at its end, and early events form a group of their own.
        if np.any(suspects.is_code(np.fmax.reduce(times, keepdims=True))):
            yield from _about(sample, sample.outcome.time, times, True, predictor=False)


def _suspects(sample: CheckedRows) -> np.ndarray:
    ordered, filled = sample.sorted, sample.filled
    each = np.arange(len(filled))[:, None]
    low, middle, high = map(sample.quantile, (0, 0.5, 1))
    found = np.zeros(len(filled), bool)
    with np.errstate(all="ignore"):
        steps = np.arange(min(max(2, ordered.shape[1] // 20) + 1, ordered.shape[1]))
        for ends in (ordered[:, steps], ordered[each, np.maximum(filled[:, None] - 1 - steps, 0)]):
            distances = np.abs(ends - middle[:, None])
            far = (
                distances[:, :-1]
                >= magnitudes.wild_distance(sample.numeric.sum()) * distances[:, 1:]
            )
            found |= (far & (distances[:, 1:] > 0)).any(axis=1)
        if len(sample.y) > ordered.shape[1]:  # a wild value that the sample missed
            reach = np.fmax(
                np.fmax.reduce(sample.values) - middle, middle - np.fmin.reduce(sample.values)
            )
            found |= reach > 3 * np.fmax(high - middle, middle - low)
        widest = np.fmax.reduce(np.diff(ordered, axis=1), axis=1, initial=0)
        found |= (np.log10(high + 0.5) % 1 > 0.95) & (widest > 0.15 * high) & (high >= 90)
        found |= sample.whole & (low >= 1000) & (widest > (high - low) / 20)
        found |= suspects.is_code(high) & ((high > 10) | (widest > 1) | ~sample.whole)
        few_negative = ((ordered[:, 1:] > ordered[:, :-1]) & (ordered[:, :-1] < 0)).sum(axis=1) <= 4
        found |= (low < 0) & (few_negative | suspects.is_code(low))
        found |= (high == sample.quantile(0.99)) & (widest > (high - middle) / 2) & (widest > 1)
        for code in suspects.INNER_CODES:
            within = np.flatnonzero((low < code) & (code < high) & (sample.distinct < filled))
            found[within] |= (ordered[within] == code).sum(axis=1) >= np.fmax(
                6, filled[within] / 100
            )
        first = (ordered <= 0).sum(axis=1)  # the position of the lowest positive value
        at = first[:, None] + _GRID * (filled - 1 - first)[:, None]
        grid = ordered[each, np.clip(at, 0, ordered.shape[1] - 1).astype(np.intp)]
        for position in np.flatnonzero((low == 0) & (sample.distinct >= 12)).tolist():
            lower, centre, upper = grid[position, [16, 50, 83]]
            far_from_zero = centre > 0.4 * suspects.FAR_FROM_ZERO * (upper - lower)
            far_from_zero |= grid[position, 0] >= 0.3 * centre
            found[position] |= far_from_zero or suspects.is_never_zero(
                sample.variables[position].name
            )
        varied = np.flatnonzero((sample.distinct > 10) & (low >= 0))
        gains = magnitudes.split_gains(np.log(grid[varied]).astype(np.float32))
        found[varied] |= gains[:, 1:-1].max(axis=1, initial=0) > 0.03
    return found & (sample.distinct > 2)


def _shows_in_sample(sample: CheckedRows, position: int) -> bool:
    """Whether a long column's sampled values, with its two extremes, have any fault."""
    name, cells = sample.variables[position].name, sample.values[:, position]
    sampled, count = sample.sorted[position, : sample.filled[position]], int(sample.numeric.sum())
    values = np.concatenate([[np.fmin.reduce(cells)], sampled, [np.fmax.reduce(cells)]])
    return bool(
        suspects.missing_codes(name, values)
        or _are_place_codes(values)
        or magnitudes.two_units(name, values, count)
        or np.isfinite(magnitudes.wild_limits(values, count)).any()
    )


def _about(
    sample: CheckedRows, name: str, cells: np.ndarray, zeros_are_usual: bool, predictor: bool = True
) -> Iterator[Question]:
    if name in sample.accepted:
        return
    values = np.sort(cells[~np.isnan(cells)])
    as_it_is = accept(name, Note("The values are right as they are"))
    if codes := suspects.missing_codes(name, values, zeros_are_usual):
        coded = np.isin(values, codes)
        marks = [level_name(round(code, 4)) for code in codes]
        values = values[~coded]
        message = Note(
            "{name!r} is {codes} in {count} row{count:plural}, while its other values run from "
            "{low:g} to {high:g}. Is that a code for a missing value?",
            name=name,
            codes=", ".join(marks),
            count=int(coded.sum()),
            low=values[0],
            high=values[-1],
        )
        label = Note("{codes} means missing", codes=", ".join(marks))
        missing = Choice(label, {"missing": [f"{name}={mark}" for mark in marks]})
        yield Question("missing_code", (name,), message, (missing, as_it_is))
    if sample.outcome and name == sample.outcome.time:
        return
    if predictor and _are_place_codes(values):
        yield _place_question(name, values)
        return
    units = magnitudes.two_units(name, values, int(sample.numeric.sum()))
    if units and not _differs_by_sex(sample, cells, units.cut):
        yield _units_question(name, values, units, as_it_is, predictor)
        return
    low, high = magnitudes.wild_limits(values, int(sample.numeric.sum()))
    outside = (values < low) | (values > high)
    if outside.any():
        wild, tame = values[outside], values[~outside]
        message = Note(
            "{name!r} has {values} (first in row {row}), while its other values run from {low:g} "
            "to {high:g}. Is that a mistake? If you know the true value, correct it in the file.",
            name=name,
            values=first_few([f"{value:g}" for value in np.unique(wild)], 4),
            row=int(sample.row_numbers[np.isin(cells, wild).argmax()]),
            low=tame[0],
            high=tame[-1],
        )
        limits = "..".join(level_name(end) if np.isfinite(end) else "" for end in (low, high))
        missing = Choice(Note("Read such values as missing"), {"valid": [f"{name}={limits}"]})
        yield Question("wild_value", (name,), message, (missing, as_it_is))


def _are_place_codes(values: np.ndarray) -> bool:
    """Sorted long whole numbers that share their first digits, as a province's counties do."""
    distinct = np.unique(values)
    if len(distinct) < 6 or values[0] < 1000 or np.any(distinct % 1):
        return False
    gaps = np.diff(distinct)
    between = gaps > 25 * np.median(gaps)
    clusters = np.append(0, np.cumsum(between))
    shares = np.bincount(clusters[np.searchsorted(distinct, values)]) / len(values)
    is_tight = gaps[~between].sum() < 0.1 * min(gaps.sum(), np.median(values))
    return bool(is_tight and shares.max() < 0.95 and np.sum(np.bincount(clusters) > 2) > 1)


def _place_question(name: str, values: np.ndarray) -> Question:
    count = len(np.unique(values))
    message = Note(
        "{name!r} holds {count} long whole numbers in tight clusters, from {low:.0f} to "
        "{high:.0f}. Are they codes, such as those of counties or hospitals?",
        name=name,
        count=count,
        low=values[0],
        high=values[-1],
    )
    coded = Choice(Note("They are codes: give each its own effect"), {"categorical": [name]})
    choices = [leave_out(name), accept(name, Note("They are amounts"))]
    return Question("number_codes", (name,), message, (*[coded] * (count <= 100), *choices))


def _differs_by_sex(sample: CheckedRows, cells: np.ndarray, cut: float) -> bool:
    """A sex hormone has two ranges in one unit."""
    for variable, sexes in sample.columns():
        if variable.name.casefold() in ("sex", "gender", "male", "female", "性别", "性別"):
            known = ~np.isnan(cells + sexes)
            agreement = np.mean((cells[known] > cut) == (sexes[known] == np.nanmax(sexes)))
            return bool(abs(agreement - 0.5) > 0.45)
    return False


def _units_question(
    name: str, values: np.ndarray, units: magnitudes.TwoUnits, as_it_is: Choice, predictor: bool
) -> Question:
    lower, upper = values[(values > 0) & (values < units.cut)], values[values > units.cut]
    message = Note(
        "{name!r} has two separate ranges: {below} values from {lowest:g} to {low:g}, and {above} "
        "from {high:g} to {highest:g}. Are they in two units? If the right factor is not "
        "offered, give your own in `convert`.",
        name=name,
        below=len(lower),
        lowest=lower[0],
        low=lower[-1],
        above=len(upper),
        high=upper[0],
        highest=upper[-1],
    )
    fewer_above = len(upper) <= len(lower)
    rules = [(pair, down if fewer_above else up) for pair, down, up in units.rules]
    rules += [(pair, up if fewer_above else down) for pair, down, up in units.rules[:1]]
    choices = [
        Choice(
            Note("Convert by {rule} ({pair})", rule=rule, pair=pair),
            {"convert": [f"{name}={rule}"]},
        )
        for pair, rule in rules
    ]
    if not choices:
        limits = f"..{units.cut:g}" if fewer_above else f"{units.cut:g}.."
        label = Note("Read the smaller group of values as missing")
        choices.append(Choice(label, {"valid": [f"{name}={limits}"]}))
    choices += [leave_out(name), as_it_is] if predictor else [as_it_is]
    return Question("two_units", (name,), message, tuple(choices))


def dash_questions(sample: CheckedRows, blanks: Mapping[str, Sequence[str]]) -> Iterator[Question]:
    """A dash among measurements that come close to zero may be a negative result.

    `blanks` are the marks that were read as missing in each column, unasked.
    """
    for position, variable in enumerate(sample.variables):
        name = variable.name
        dashes = [mark for mark in blanks.get(name, ()) if narrow(mark) in _DASHES]
        if not dashes or name in sample.accepted or variable.levels:
            continue
        values = sample.sorted[position, : sample.filled[position]]
        count = int(np.isnan(sample.values[:, position]).sum())
        middle, spread = suspects.middle_and_spread(values)
        near_zero = middle < 3.2 * spread and values[0] <= middle / 2
        # Results that begin abruptly were cut off at a limit of detection.
        cut_off = middle < 8 * spread and values[len(values) // 6] - values[0] < 0.8 * spread
        least = len(sample.y) / (50 if near_zero else 10)
        if not (near_zero or cut_off) or values[0] < 0 or count < max(3, least):
            continue
        message = Note(
            "{name!r} has cells with {dash!r}, among numbers from {low:g} up. Does it mean a "
            "negative result, or no result?",
            name=name,
            dash=dashes[0],
            low=sample.sorted[position, 0],
        )
        choices = (
            Choice(Note("Negative: read it as 0"), {"recode": [f"{name}={d}:0" for d in dashes]}),
            Choice(Note("Not measured"), {"missing": [f"{name}={dash}" for dash in dashes]}),
        )
        yield Question("dash", (name,), message, choices)
