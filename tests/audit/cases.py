"""From a seed to a case. The first seeds are the quick set, which covers every pair of values."""

import random
from functools import cache
from itertools import combinations

from audit.options import COSTLY, OPTIONS, Limited

_TRIES = 12  # for each case of the quick set, of which the one with most new pairs is kept


def needs(option, label):
    value = OPTIONS[option][label]
    return value.needs if isinstance(value, Limited) else {}


@cache
def _clashes():
    """For each (option, label), those that it cannot go with."""
    found = {(option, label): set() for option in OPTIONS for label in OPTIONS[option]}
    for own in found:
        for other, allowed in needs(*own).items():
            for label in OPTIONS[other].keys() - set(allowed):
                found[own].add((other, label))
                found[other, label].add(own)
    return found


def _completed(chosen, preference):
    """A valid case with these (option, label) pairs, or None if there is none."""
    if any(_clashes()[each] & chosen for each in chosen):
        return None
    taken = dict(chosen)
    if (option := next((name for name in OPTIONS if name not in taken), None)) is None:
        return chosen
    labels = [(option, label) for label in OPTIONS[option]]
    for each in sorted(labels, key=lambda each: preference(each, chosen), reverse=True):
        if not _clashes()[each] & chosen and (case := _completed(chosen | {each}, preference)):
            return case
    return None


def _in_order(case):
    labels = dict(case)
    return {option: labels[option] for option in OPTIONS}


@cache
def quick_set():
    """Built greedily, starting each case from the value that has most pairs left to cover."""
    rng, cases = random.Random(0), []
    unmet = {one: {two for two in _clashes() if two[0] != one[0]} for one in _clashes()}
    for one in unmet:
        unmet[one] -= _clashes()[one]

    def gain(each, chosen):
        is_plainest = each[1] == next(iter(OPTIONS[each[0]]))  # which is the cheapest
        return (
            len(unmet[each] & chosen)
            + 0.4 * is_plainest
            + 0.6 * rng.random()
            - 5 * (each in COSTLY)
        )

    while any(unmet.values()):
        one = max(unmet, key=lambda each: len(unmet[each]))
        two = next(each for each in unmet if each in unmet[one])
        tries = [_completed(frozenset([one, two]), gain) for _ in range(_TRIES)]
        if tries[0] is None:
            covered = {one, two}
        else:
            covered = max(tries, key=lambda case: sum(len(unmet[each] & case) for each in case))
            cases.append(_in_order(covered))
        for first, second in combinations(covered, 2):
            unmet[first].discard(second)
            unmet[second].discard(first)
    return cases


def draw(seed):
    """The label of each option."""
    if seed < len(quick_set()):
        return quick_set()[seed]
    rng = random.Random(seed)

    def luck(each, _):
        """A value that few cases can have is favoured in those that can."""
        return rng.random() + 0.1 * bool(needs(*each)) - 0.06 * (each in COSTLY)

    return _in_order(_completed(frozenset(), luck))
