"""The starters, on a stand-in project whose two dependencies come from a mirror on loopback."""

import importlib.util
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
STARTER = "start-windows.bat" if os.name == "nt" else "start-mac.command"
PROJECT = '[project]\ndependencies = ["flask"]\noptional-dependencies.xgboost = ["numpy"]\n'


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    for name in ("flask", "numpy", "pip"):
        (folder / name).mkdir()
        with zipfile.ZipFile(folder / name / f"{name}-1-py3-none-any.whl", "w") as wheel:
            info = f"{name}-1.dist-info"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "诊断 软件"
    (folder / "scripts").mkdir(parents=True)
    (folder / "src").mkdir()
    for name in (STARTER, "scripts/start.py", "scripts/setup"):
        shutil.copy(ROOT / name, folder / name)
    (folder / "pyproject.toml").write_text(PROJECT)
    (folder / "src" / "diagnostat.py").write_text("import flask, sys; print('ran', *sys.argv[1:])")
    return folder


def start(folder, index, typed=""):
    settings = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    settings |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": index, "PIP_NO_CACHE_DIR": "1"}
    settings |= {"PYTHON": sys.executable, "PYTHONHOME": "left by another program"}
    done = subprocess.run(
        [folder / STARTER, "--no-browser"], env=settings, input=typed.encode(), capture_output=True
    )
    return done.stdout.decode(errors="replace")


def test_it_recovers_from_a_failed_download_a_move_and_a_lost_python(project, mirror):
    empty = f"{mirror}/nothing"
    said = start(project, empty)
    assert "need a mirror" in said and "镜像或代理" in said and "ran app" not in said

    assert "ran app --no-browser" in start(project, empty, typed=f"{mirror}\n\n")

    moved = project.rename(project.with_name("新的 位置"))
    said = start(moved, empty)
    assert "ran app" in said and "first start" not in said

    for python in (moved / ".venv").glob("[bS]*/python*"):
        python.unlink()
    assert "ran app" in start(moved, mirror)


@pytest.fixture
def starter(project):
    spec = importlib.util.spec_from_file_location("start", project / "scripts" / "start.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def test_a_missing_wheel_is_not_blamed_on_the_network(starter, project, mirror, monkeypatch):
    (project / "pyproject.toml").write_text(PROJECT.replace("numpy", "numba"))
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", mirror)
    monkeypatch.chdir(project)
    monkeypatch.setattr(starter, "pythons", lambda: [[sys.executable]])
    assert starter.set_up() == "wheel"


@pytest.mark.parametrize(
    ("causes", "ending"),
    [(["wheel", None], None), (["wheel", "wheel", "wheel"], "wheel"), (["network"], "network")],
)
def test_the_next_python_is_tried_only_if_it_could_help(starter, monkeypatch, causes, ending):
    made, outcomes = [], iter(causes)
    monkeypatch.setattr(starter, "pythons", lambda: [["a"], ["b"], ["c"]])
    monkeypatch.setattr(starter, "failure", lambda python, *_: made.append(python))
    monkeypatch.setattr(starter, "install", lambda: next(outcomes))
    assert starter.set_up() == ending
    assert made == ["a", "b", "c"][: len(causes)]


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("due to an OSError: [Errno 28] No space left on device", "disk"),
        ("due to an OSError: [WinError 5] Access is denied", "rights"),
        ("this system does not have Windows Long Path support enabled", "long"),
        (
            "Retrying after [SSL: CERTIFICATE_VERIFY_FAILED]\nNo matching distribution",
            "certificate",
        ),
        ("ReadTimeoutError: Read timed out.", "network"),
        ("Something new", "other"),
    ],
)
def test_the_cause_is_read_from_what_pip_says(starter, printed, cause):
    assert starter.failure(sys.executable, "-c", f"raise SystemExit({printed!r})") == cause
    assert [text.isascii() for text in starter.SAYINGS[cause]] == [True, False]


@pytest.mark.skipif(os.name == "nt", reason="a bash script")
def test_the_command_lines_set_up_discards_an_environment_that_has_moved(project):
    def set_up(folder):  # with no Python, so that it stops before it installs anything
        command = ["bash", folder / "scripts" / "setup"]
        return subprocess.run(command, env=os.environ | {"PYTHON": "false"}).returncode

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    (project / ".venv" / "installed-base.toml").write_text(PROJECT)
    assert set_up(project) == 0
    moved = project.rename(project.with_name("elsewhere"))
    assert set_up(moved) == 1 and not (moved / ".venv").exists()
