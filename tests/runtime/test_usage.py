"""A command line that cannot be parsed, and what workers say, in both languages."""

import re
import subprocess
import sys

import pytest

from diagnostat.messages import inherited_language


@pytest.mark.parametrize(
    ("line", "english", "named"),
    [
        ("studdy t.csv", "Did you mean 'study'?", "'study'"),
        ("xyz", "Choose from 'app'", "'sample-size'"),
        ("--outcome y", "Start with a command", "'study'"),
        ("study t.csv --patient_id id", "Did you mean '--patient-id'?", "'--patient_id'"),
        ("study t.csv -z", "See diagnostat study --help.", "'-z'"),
        ("study t.csv --outcome", "needs a value", "--outcome"),
        ("inspect t.csv --json=yes", "takes no value", "--json"),
        ("regress t.csv", "The command needs", "--outcome"),
        ("predict", "The command needs", "MODEL"),
        ("predict model.zip", "The command needs", "FILE"),
        ("study t.csv --event -1 --predictors a b c", "double quotes", " 'b', 'c'"),
        ("predict model.zip my table.csv", "no place for 'table.csv'.", "'table.csv'"),
    ],
)
def test_a_mistake_is_named_in_one_line_of_the_users_language(cli, line, english, named):
    code, out, error = cli(*line.split())
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert english in error and named in error
    command, *rest = line.split()
    code, _, error = cli(command, "--lang", "zh", *rest)
    assert code == 2 and error.startswith("错误：") and named in error
    untyped = re.sub(r"'[^']*'|diagnostat \w+|--\w+|MODEL|FILE", "", error)
    assert not re.search("[A-Za-z]", untyped)


def test_a_worker_process_explains_its_wait_in_the_commands_language():
    program = (
        "from diagnostat.runtime.jit import numba\n"
        "def one(): return 1\n"
        "one.__module__ = 'diagnostat.runtime.jit'\n"
        "numba.njit(one)()"
    )
    with inherited_language("zh"):
        done = subprocess.run([sys.executable, "-Xutf8", "-c", program], capture_output=True)
    said = done.stderr.decode()
    assert "编译" in said and not re.search("[A-Za-z]", said)
