"""The audit leaves out no option, and its quick set no pair of them."""

from dataclasses import fields
from itertools import combinations, product
from pathlib import Path

from audit.auditing import PROBES
from audit.cases import draw, needs, quick_set
from audit.options import EXCUSED, OPTIONS
from audit.quick import PARTS
from audit.run import Run

from diagnostat.study.plan import Plan
from diagnostat.tables.answers import KEYWORDS, READING


def is_valid(case):
    """Whether these labels, of some or all of the options, can go together."""
    wanted = [each for option, label in case.items() for each in needs(option, label).items()]
    return all(case[other] in allowed for other, allowed in wanted if other in case)


def test_every_option_of_a_study_is_audited_or_excused(tmp_path):
    declared = {each.name for each in fields(Plan)} - {"reading", "answers"}
    declared |= {*KEYWORDS, *READING}
    given = {key for seed in range(len(quick_set())) for key in Run(seed, tmp_path).keywords}
    assert declared - given == set(EXCUSED)


def test_the_quick_set_has_every_valid_pair_of_values():
    limiting = {
        other for name in OPTIONS for label in OPTIONS[name] for other in needs(name, label)
    }
    settings = [
        dict(zip(limiting, labels, strict=True)) for labels in product(*map(OPTIONS.get, limiting))
    ]
    settings = list(filter(is_valid, settings))
    for one, two in combinations(OPTIONS, 2):
        covered = {(case[one], case[two]) for case in quick_set()}
        for pair in set(product(OPTIONS[one], OPTIONS[two])) - covered:
            labels = dict(zip((one, two), pair, strict=True))
            assert not any(is_valid(each | labels) for each in settings), labels


def test_every_drawn_case_is_valid_and_a_seed_repeats_it():
    for seed in range(len(quick_set()) + 50):
        assert is_valid(draw(seed)) and draw(seed).keys() == OPTIONS.keys()
        assert draw(seed) == draw(seed)


def test_every_probe_and_every_part_is_run():
    assert PROBES.keys() == OPTIONS["probe"].keys()
    assert len(list(Path(__file__).parent.glob("test_quick_*.py"))) == PARTS
