"""From a seed to a case. The first seeds are the quick set, which covers every pair of values."""

import random
from functools import cached_property
from itertools import combinations

from audit.options import Limited

_TRIES = 12  # for each case of the quick set, of which the one with most new pairs is kept


class Cases:
    """Of one command. The quick set has `costly` values as seldom as it can."""

    def __init__(self, options, costly):
        self.options, self.costly = options, costly

    def needs(self, option, label):
        value = self.options[option][label]
        needs = value.needs if isinstance(value, Limited) else {}
        return {other: labels for other, labels in needs.items() if other in self.options}

    @cached_property
    def _clashes(self):
        """For each (option, label), those that it cannot go with."""
        found = {(name, label): set() for name, labels in self.options.items() for label in labels}
        for own in found:
            for other, allowed in self.needs(*own).items():
                for label in self.options[other].keys() - set(allowed):
                    found[own].add((other, label))
                    found[other, label].add(own)
        return found

    def _completed(self, chosen, preference):
        """A valid case with these (option, label) pairs, or None if there is none."""
        if any(self._clashes[each] & chosen for each in chosen):
            return None
        taken = dict(chosen)
        if (option := next((name for name in self.options if name not in taken), None)) is None:
            return chosen
        labels = [(option, label) for label in self.options[option]]
        for each in sorted(labels, key=lambda each: preference(each, chosen), reverse=True):
            if not self._clashes[each] & chosen and (
                case := self._completed(chosen | {each}, preference)
            ):
                return case
        return None

    def _in_order(self, case):
        labels = dict(case)
        return {option: labels[option] for option in self.options}

    @cached_property
    def quick_set(self):
        """Built greedily, starting each case from the value that has most pairs left to cover."""
        rng, cases = random.Random(0), []
        unmet = {one: {two for two in self._clashes if two[0] != one[0]} for one in self._clashes}
        for one in unmet:
            unmet[one] -= self._clashes[one]

        def gain(each, chosen):
            is_plainest = each[1] == next(iter(self.options[each[0]]))  # which is the cheapest
            return (
                len(unmet[each] & chosen)
                + 0.4 * is_plainest
                + 0.6 * rng.random()
                - 5 * (each in self.costly)
            )

        while any(unmet.values()):
            one = max(unmet, key=lambda each: len(unmet[each]))
            two = next(each for each in unmet if each in unmet[one])
            tries = [self._completed(frozenset([one, two]), gain) for _ in range(_TRIES)]
            if tries[0] is None:
                covered = {one, two}
            else:
                covered = max(tries, key=lambda case: sum(len(unmet[each] & case) for each in case))
                cases.append(self._in_order(covered))
            for first, second in combinations(covered, 2):
                unmet[first].discard(second)
                unmet[second].discard(first)
        return cases

    def draw(self, seed):
        """The label of each option."""
        if seed < len(self.quick_set):
            return self.quick_set[seed]
        rng = random.Random(seed)

        def luck(each, _):
            """A value that few cases can have is favoured in those that can."""
            return rng.random() + 0.1 * bool(self.needs(*each)) - 0.06 * (each in self.costly)

        return self._in_order(self._completed(frozenset(), luck))
