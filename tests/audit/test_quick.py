"""The quick sets, which between them have every pair of options of each command."""

import pytest
from audit.auditing import AUDITS, audit

SEEDS = [
    (command, seed)
    for command, each in AUDITS.items()
    for seed in range(len(each.case.cases.quick_set))
]


@pytest.mark.parametrize(("command", "seed"), SEEDS)
def test_a_combination_of_options(command, seed, tmp_path, request):
    finding = audit(command, seed, tmp_path, lambda: request.getfixturevalue("browser"))
    assert not finding.faults, str(finding)
