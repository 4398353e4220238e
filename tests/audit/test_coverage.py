"""The audit leaves out no option, and its quick sets no pair of them."""

from itertools import combinations, product

import pytest
from audit.auditing import AUDITS
from audit.options import EXCUSED

from diagnostat.options.declared import options_of
from diagnostat.options.option import Topic

pytestmark = pytest.mark.parametrize("command", AUDITS)


def is_valid(cases, case):
    """Whether these labels, of some or all of the options, can go together."""
    wanted = [each for pair in case.items() for each in cases.needs(*pair).items()]
    return all(case[other] in allowed for other, allowed in wanted if other in case)


def test_every_option_is_audited_or_excused(command, tmp_path):
    case = AUDITS[command].case
    declared = {k for k, each in options_of(command).items() if each.topic != Topic.COMMAND}
    seeds = range(len(case.cases.quick_set))
    given = {key for seed in seeds for key in case(seed, tmp_path).keywords}
    assert declared - given == {*EXCUSED, *case.excused}


def test_the_quick_set_has_every_valid_pair_of_values(command):
    cases = AUDITS[command].case.cases
    options = cases.options
    limiting = {
        other for name in options for label in options[name] for other in cases.needs(name, label)
    }
    settings = [{}]
    for name in limiting:
        longer = (each | {name: label} for each in settings for label in options[name])
        settings = [each for each in longer if is_valid(cases, each)]
    for one, two in combinations(options, 2):
        covered = {(case[one], case[two]) for case in cases.quick_set}
        for pair in set(product(options[one], options[two])) - covered:
            labels = dict(zip((one, two), pair, strict=True))
            if is_valid(cases, labels):
                assert not any(is_valid(cases, each | labels) for each in settings), labels


def test_every_drawn_case_is_valid_and_a_seed_repeats_it(command):
    cases = AUDITS[command].case.cases
    for seed in range(len(cases.quick_set) + 50):
        case = cases.draw(seed)
        assert is_valid(cases, case) and case.keys() == cases.options.keys()
        assert case == cases.draw(seed)


def test_every_probe_is_run(command):
    assert AUDITS[command].probes.keys() == AUDITS[command].case.cases.options["probe"].keys()
