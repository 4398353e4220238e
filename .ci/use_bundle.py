"""Use the bundle under Wine as a doctor would, and compare its results with Linux's.

.ci/windows prepares Wine and runs this.
"""

import json
import math
import os
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

import lxml.html
import psutil

PATIENCE = 1800  # seconds, since every kernel has to compile
TOLERANCE = 1e-6
BUNDLE, SCRATCH = map(Path, sys.argv[1:])
USERS = Path(os.environ["WINEPREFIX"], "drive_c", "users")
CHINESE = {"LOCPATH": str(SCRATCH), "LC_ALL": "zh_CN.UTF-8"}
_ENDINGS = ("done", "failed", "refused", "asked", "cancelled", "interrupted")
_began = time.monotonic()


def say(news: str) -> None:
    print(f"{time.monotonic() - _began:4.0f} s  {news}", flush=True)


def wait_for(what: str, found: Callable[[], Any], patience: float = PATIENCE) -> Any:
    deadline = time.monotonic() + patience
    while not (value := found()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.5)
    return value


class App:
    """A running app, which keeps its runs somewhere under `folder`."""

    def __init__(self, address: str, folder: Path) -> None:
        self.origin, self._folder = address.partition("/?")[0], folder
        self._browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        self.home = self.open(address)

    def read(self, address: str, form: list[tuple[str, str]] | None = None) -> tuple[bytes, str]:
        data = None if form is None else urlencode(form).encode()
        headers = {"Origin": self.origin, "Accept-Language": "zh-CN"}
        request = urllib.request.Request(urljoin(self.origin, address), data, headers)
        with self._browser.open(request, timeout=PATIENCE) as response:
            return response.read(), response.url

    def open(self, address: str, form: list[tuple[str, str]] | None = None) -> Any:
        content, address = self.read(address, form)
        return lxml.html.fromstring(content.decode(), base_url=address)

    def start_study(self) -> str:
        """The example study, with the form as the app fills it in, and two jobs."""
        run = _run_in(self.open("/example", []))
        self.wait(run, "draft")
        page = self.open(f"/runs/{run}/options?goal=study")
        form = next(form for form in page.forms if "n_jobs" in form.inputs)
        values = [pair for pair in form.form_values() if pair[0] != "n_jobs"]
        return _run_in(self.open(form.action or page.base_url, [*values, ("n_jobs", "2")]))

    def wait(self, run: str, state: str, also: Callable[[], object] = lambda: True) -> None:
        [path] = self._folder.rglob(f"{run}/run.json")

        def reached() -> bool:
            with suppress(FileNotFoundError):  # Wine replaces a file in two steps
                record = json.loads(path.read_bytes())
                assert record["state"] == state or record["state"] not in _ENDINGS, record
                return record["state"] == state and bool(also())
            return False

        wait_for(f"a run to be {state}", reached)

    def results(self, run: str) -> Any:
        self.wait(run, "done")
        self.open(f"/runs/{run}")
        assert "结论" in self.open(f"/runs/{run}/files/report.html").text_content()
        return json.loads(self.read(f"/runs/{run}/files/results.json")[0])


def _run_in(page: Any) -> str:
    return re.findall(r"/runs/(\w+)", page.base_url)[0]


@contextmanager
def serving(command: list[str], folder: Path, settings: dict[str, str]) -> Iterator[App]:
    process = subprocess.Popen(
        [*command, "--no-browser"],
        env=os.environ | settings,
        cwd=USERS,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert process.stdout
    said = b""
    try:
        while not (address := re.search(rb"http://\S+token=\S+", said)):
            said += (line := process.stdout.readline())
            assert line, said.decode(errors="replace")
        yield App(address[0].decode(), folder)
    finally:
        process.terminate()


def workers() -> list[psutil.Process]:
    """joblib's, in this check's own Wine."""
    found = []
    for each in psutil.process_iter():
        with suppress(psutil.Error):
            if "popen_loky_win32" in " ".join(each.cmdline()):
                found += [each] * (each.environ().get("WINEPREFIX") == os.environ["WINEPREFIX"])
    return found


def is_fitting(worker: psutil.Process) -> bool:
    """A worker loads CatBoost only when it takes a fold."""
    return any("_catboost" in each.path for each in worker.memory_maps())


def in_wine(*command: str) -> str:
    done = subprocess.run(
        ["wine", *command], env=os.environ | CHINESE, cwd=BUNDLE, input=b"", capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode("gbk", "replace")
    return done.stdout.decode("gbk", "replace")


def differences(ours: Any, theirs: Any, place: str = "") -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict) and ours.keys() == theirs.keys():
        for key in ours:
            yield from differences(ours[key], theirs[key], f"{place}/{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for position, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{place}/{position}")
    elif isinstance(ours, float) and isinstance(theirs, float):
        if not math.isclose(ours, theirs, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
            yield f"{place}: {ours} and {theirs}"
    elif ours != theirs:
        yield f"{place}: {ours!r:.80} and {theirs!r:.80}"


def on_windows() -> Any:
    asking = "import locale, tempfile; print(locale.getencoding(), tempfile.gettempdir())"
    setting = in_wine("python/python.exe", "-c", asking).strip()
    assert setting.startswith("cp936") and os.environ["USER"] in setting, setting
    say(f"The code page and the temporary folder are {setting}.")

    starter = "C:\\" + "\\".join([*BUNDLE.parts[-2:], "start-windows.bat"])
    with serving(["wine", "cmd", "/c", "call", starter], USERS, CHINESE) as app:
        for address in app.home.xpath("//link[@rel='stylesheet']/@href | //script/@src"):
            assert app.read(address)[0]
        say("The app serves its page.")

        run = app.start_study()
        app.wait(run, "working", lambda: any(map(is_fitting, workers())))
        results = app.results(run)
        say("The example study has finished, with a worker beside its own process.")

        wait_for("its worker to end", lambda: not workers(), 120)
        run = app.start_study()
        app.wait(run, "working", lambda: len(workers()) == 1)
        app.open(f"/runs/{run}/cancel", [])
        app.wait(run, "cancelled")
        wait_for("the cancelled study's worker to end", lambda: not workers(), 120)
        say("Another was cancelled, and its worker has ended.")

    [model] = USERS.rglob("results/model.zip")
    (BUNDLE / "模型 1.zip").write_bytes(model.read_bytes())
    table, out = "examples\\cirrhosis.csv", "风险 1.csv"
    in_wine("cmd", "/c", "diagnostat.bat", "predict", "模型 1.zip", table, "--out", out)
    assert len((BUNDLE / out).read_bytes().splitlines()) == 413
    say("The command line has used the study's model.")

    quick = ("--models", "xgboost", "--folds", "2", "--repeats", "1", "--jobs", "1")
    outcome = ("--outcome", "cirrhosis", "--event", "yes", "--out", "结果 2")
    in_wine("cmd", "/c", "diagnostat.bat", "study", table, *outcome, *quick)
    assert all((BUNDLE / "结果 2" / name).exists() for name in ("report.docx", "labels.xlsx"))
    say("It has run a study of XGBoost.")
    return results


def on_linux() -> Any:
    command, folder = [sys.executable, "-m", "diagnostat", "app"], SCRATCH / "linux"
    with serving(command, folder, {"DIAGNOSTAT_APP_FOLDER": str(folder)}) as app:
        return app.results(app.start_study())


if __name__ == "__main__":
    assert not [name for name, each in psutil.net_if_stats().items() if each.isup and name != "lo"]
    unequal = list(differences(on_windows(), on_linux()))
    assert not unequal, "\n".join(["Windows and Linux differ:", *unequal])
    say("The results equal Linux's.")
