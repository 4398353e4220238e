"""The quick set, in parts: CI hands whole test files to its workers."""

import pytest
from audit.auditing import audit
from audit.cases import quick_set

PARTS = 4


def part(number):
    """A test of this share of the quick set."""

    @pytest.mark.parametrize("seed", range(number - 1, len(quick_set()), PARTS))
    def test(seed, tmp_path, request):
        finding = audit(seed, tmp_path, lambda: request.getfixturevalue("browser"))
        assert not finding.faults, str(finding)

    return test
