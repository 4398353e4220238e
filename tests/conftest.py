import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from studies import EVERY_KIND, study, ward

from diagnostat.cli.app import run
from diagnostat.runtime.garbage import collect_seldom

ROOT = Path(__file__).parent.parent

collect_seldom()


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def cirrhosis(examples):
    return pd.read_csv(examples / "cirrhosis.csv")


@pytest.fixture(scope="session")
def reference():
    """Load a file of values computed with R; tests/data/README.md names the packages."""
    return lambda name: json.loads((ROOT / "tests" / "data" / f"{name}.json").read_text())


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder; return its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments):
        code = run([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return invoke


@pytest.fixture(scope="session")
def full_study():
    """A study with every kind of model and every optional part."""
    table = ward().assign(score=lambda t: t["sodium"].sub(140).abs().where(t.index % 9 > 0))
    options = {"bootstraps": 4, "importance": True, "compare": "score", "subgroup": "smoker"}
    return study(table, models=EVERY_KIND, folds=2, repeats=2, **options)


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium. Without it a test skips, except in CI, which installs it."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the path")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield (chromium := playwright.chromium.launch(executable_path=path))
        chromium.close()
