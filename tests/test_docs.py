"""The manual's examples run and say what they should, and its links lead somewhere."""

import doctest
import json
import pkgutil
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest

import diagnostat
from diagnostat.cli.options import flags
from diagnostat.options.declared import OPTIONS

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
PAPERS = sorted(page.name for page in (ROOT / "docs" / "guides").glob("*-paper.md"))
QUICK = ("--folds", 2, "--repeats", 1, "--bootstraps", 0, "--no-importance", "--jobs", 1)


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(name):
    lines = "".join(blocks(ROOT / "docs" / name, "sh")).splitlines()
    return [shlex.split(line)[1:] for line in lines]


@pytest.fixture
def beside_examples(cli, examples):
    shutil.copytree(examples, "examples")  # Windows lets only an administrator make a link
    matplotlib.use("agg")


@pytest.mark.filterwarnings("ignore::diagnostat.errors.DataWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem
)
def test_python_examples_run_and_check_their_own_results(page, beside_examples):
    source = "\n".join(blocks(page, "python"))
    assert "\nassert " in source
    exec(source, {"__name__": "__main__"})


def test_docstring_examples_give_what_they_show(beside_examples):
    for found in pkgutil.walk_packages(diagnostat.__path__, "diagnostat."):
        path = Path(found.module_finder.path, found.name.rpartition(".")[2] + ".py")
        if path.exists() and ">>> " in path.read_text(encoding="utf-8"):
            assert not doctest.testmod(import_module(found.name)).failed, found.name


def test_every_public_function_has_an_example():
    lacking = [name for name in diagnostat.__all__ if name[0].islower()]
    assert [name for name in lacking if ">>> " not in getattr(diagnostat, name).__doc__] == []


def test_the_first_guides_commands_give_what_they_describe(cli, beside_examples):
    for arguments in commands("guides/first-study.md") + commands("guides/new-patients.md"):
        code, out, error = cli(*arguments, *QUICK * (arguments[0] == "study"))
        assert code == 0, error
    results = json.loads(Path("results/results.json").read_text(encoding="utf-8"))
    assert results["recommended"] == "short" and results["predicts"]
    assert results["models"]["short"]["settings"]["size"] <= 20
    assert len(Path("risks.csv").read_text().splitlines()) == 413
    assert "no external validation" in " ".join(out.split())
    assert commands("zh/tutorial.md")[1][:-2] == commands("guides/first-study.md")[1]


@pytest.mark.parametrize(
    ("option", "key"),
    [("--validate-on", "cohorts"), ("--base", "added_value"), ("--sensitivity", "cutoffs")],
)
def test_each_study_design_gives_its_result(cli, beside_examples, option, key):
    """The guide's other commands are the papers' with fewer options."""
    (arguments,) = (each for each in commands("guides/study-designs.md") if option in each)
    models = () if "--models" in arguments else ("--models", "short")
    code, _, error = cli(*arguments, *models, *QUICK)
    assert code == 0, error
    assert json.loads(Path("results/results.json").read_text(encoding="utf-8"))[key]


@pytest.mark.parametrize("name", PAPERS)
def test_a_papers_guides_give_one_command_that_draws_their_picture(cli, beside_examples, name):
    """The Chinese commands only add their language and labels, so they stand for both."""
    english, chinese = commands(f"guides/{name}"), commands(f"zh/{name}")
    assert [each[: each.index("--lang")] for each in chinese] == english
    first, *later = chinese
    smaller = [*QUICK, *("--optimism", 2) * ("--optimism" in first)] * (first[0] == "study")
    if "xgboost" in " ".join(first):
        pytest.importorskip("xgboost")
    for arguments in ([*first, *smaller], *later):
        code, _, error = cli(*arguments)
        assert code == 0, error
    texts = [(ROOT / "docs" / each / name).read_text(encoding="utf-8") for each in ("guides", "zh")]
    (picture,) = {re.search(r"(\w+\.png)\)", text)[1] for text in texts}
    assert Path("results/figures", picture).exists()
    options = [set(re.findall("--[a-z-]+", text)) - {"--lang", "--labels"} for text in texts]
    assert options[0] <= options[1]


def test_the_guides_name_only_options_that_exist():
    known = {flag for option in OPTIONS for flag in flags(option)} | {"--help"}
    guides = [page for page in PAGES if page.parent.name in ("guides", "zh")]
    text = " ".join(page.read_text(encoding="utf-8") for page in guides)
    assert set(re.findall("--[a-z][a-z0-9-]*", text)) - known == set()


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
            path = page.parent / target if target else page
            if not path.exists() or (anchor and anchor not in anchors(path)):
                broken.append(f"{page.name}: {target}#{anchor}")
    assert broken == []


def anchors(path):
    titles = re.findall("(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_the_reference_lists_every_public_name():
    text = (ROOT / "docs" / "reference" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in diagnostat.__all__ if f"`{name}" not in text] == []
    assert all(getattr(diagnostat, name).__doc__ for name in diagnostat.__all__)
