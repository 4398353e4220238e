"""Runs on disk. Each has a folder with its own copy of the data, its options and its results.

The folder is the only state, so runs survive a restart and several servers can share them.
"""

import filecmp
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from diagnostat.runtime.scanners import patiently
from diagnostat.tables.answers import KEYWORDS, merge_options

FOLDER_VARIABLE = "DIAGNOSTAT_APP_FOLDER"
Texts = dict[str, str]  # one sentence, by language
_ID = re.compile(r"[0-9a-f]{12}")
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)", re.IGNORECASE)
_LONGEST_STEM = 60
_NOT_COPIED = ("folder", "number", "name", "changes", "created", "state", "notes")


@dataclass
class Run:
    """`state` is draft, working, asked, refused, cancelled, failed, interrupted or done.

    A run that is `waiting` its turn counts as working.
    """

    folder: Path
    number: int = 0  # from 1, in the order of making
    name: str = ""  # the user's own
    made_from: str = ""  # the id of the run that it is a copy of
    changes: Texts | None = None  # from an earlier run
    created: float = field(default_factory=time.time)
    state: str = "draft"
    task: str = "read"  # what was last asked of a worker: to read the table, or one of `GOALS`
    earlier_task: str = ""  # what `task` was, before the table was read again
    names: dict[str, str] = field(default_factory=dict)  # each input file's, as the user knows it
    paper: str = ""  # the kind of paper whose settings its options started from
    was_read: bool = False  # before it was read again
    reading: dict[str, Any] = field(default_factory=dict)  # options for reading the table
    options: dict[str, Any] = field(default_factory=dict)
    answers: list[dict[str, Any]] = field(default_factory=list)  # question, label and options
    questions: list[dict[str, Any]] = field(default_factory=list)
    started: float = 0.0
    stage: Texts | None = None
    fraction: float | None = None
    waiting: bool = False
    cancelling: bool = False
    error: Texts | None = None
    details: str = ""  # a traceback, for a bug report
    notes: list[Texts] = field(default_factory=list)
    model_origin: Texts | None = None  # where the model among its inputs came from
    model_facts: dict[str, Texts] = field(default_factory=dict)  # of the model in its results

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def results(self) -> Path:
        return self.folder / "results"

    @property
    def preview_file(self) -> Path:
        return self.folder / "preview.json"

    @property
    def goal(self) -> str:
        """What its options and answers are for."""
        return self.earlier_task or "read" if self.task == "read" else self.task

    @property
    def is_unusable(self) -> bool:
        """An upload that could never be read, with nothing else to keep."""
        was_never_read = self.number > 0 and not self.was_read
        return was_never_read and self.state == "refused" and self.goal in ("read", "calculator")

    def as_answered(self) -> "Run":
        """For reading the table with the answers too, into a preview of its own."""
        given = merge_options(*(each["options"] for each in self.answers))
        about_cells = {key: value for key, value in given.items() if key in KEYWORDS}
        reading = merge_options(self.reading, about_cells)
        return replace(_AnsweredRun(**vars(self)), task="read", state="draft", reading=reading)

    def input(self, role: str) -> Path | None:
        """The table, the model, or the file for an option."""
        name = self.names.get(role)
        return None if name is None else self.folder / role / _safe_name(name)

    def add_input(self, role: str, name: str, content: IO[bytes]) -> None:
        """It gets its name only once it is whole, since half a table can still be read."""
        arriving = self.folder / f"{role}.tmp"
        try:
            with arriving.open("wb") as file:
                shutil.copyfileobj(content, file)
        except OSError:
            arriving.unlink(missing_ok=True)
            raise
        self.remove_input(role)
        (self.folder / role).mkdir()
        patiently(arriving.replace, self.folder / role / _safe_name(name))
        self.names[role] = name

    def remove_input(self, role: str) -> None:
        self.names.pop(role, None)
        with suppress(FileNotFoundError):  # after a kill, the folder and `names` may disagree
            patiently(shutil.rmtree, self.folder / role)

    def preview(self) -> dict[str, Any] | None:
        """How the table was read, once it has been."""
        is_ready = self.preview_file.exists() and (self.task, self.state) != ("read", "working")
        return json.loads(self.preview_file.read_bytes()) if is_ready else None

    def keywords(self) -> dict[str, Any]:
        """All that the library is given, but for the table and the model."""
        if self.task == "read":
            return dict(self.reading)
        answers = [each["options"] for each in self.answers]
        derived = ({"time": each.get("time")} for each in answers if "derive" in each)
        keywords = merge_options(self.reading, *answers, self.options, *derived)
        keywords |= {role: path for role in ("groups", "labels") if (path := self.input(role))}
        if (cohort := self.input("cohort")) and (table := self.input("table")):
            with suppress(OSError):  # the library says which file is missing
                if filecmp.cmp(cohort, table, shallow=False):  # other sheets of the same workbook
                    cohort = table
            keywords["validate_on"] = [*keywords.get("validate_on", ()), cohort]
        return keywords

    def files(self) -> list[str]:
        found = (path.relative_to(self.results) for path in self.results.rglob("[!.]*.*"))
        return sorted(path.as_posix() for path in found)

    def lease(self) -> FileLock:
        """Held for as long as a server is watching this run's worker."""
        return FileLock(self.folder / "working.lock", timeout=0, thread_local=False)


class _AnsweredRun(Run):
    @property
    def preview_file(self) -> Path:
        return self.folder / "answered.json"


class Runs:
    def __init__(self, folder: Path | None = None) -> None:
        default = os.environ.get(FOLDER_VARIABLE) or user_data_path("diagnostat", appauthor=False)
        self.folder = Path(folder or default).absolute()
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.temporary = self.folder / "temporary"
        for own in (self.folder / "runs", self.temporary):
            own.mkdir(0o700, exist_ok=True)
            own.chmod(0o700)
        self.lock = FileLock(self.folder / "runs" / "lock")  # among threads as well as servers
        self._finish_deleting()
        with self.lock, suppress(OSError):  # on a full disk, the user must get in to delete runs
            old = [run for run in reversed(self.all()) if not run.number]  # of release 0.2.0
            for number, run in enumerate(old, self._next_number()):
                self.save(replace(run, number=number, was_read=True))  # it may have been

    def new(self) -> Run:
        with self.lock:
            run = Run(self.folder / "runs" / secrets.token_hex(6), self._next_number())
            run.folder.mkdir(0o700)
            self.save(run)
        return run

    @contextmanager
    def filling(self) -> Iterator[Run]:
        """A new run. If filling it fails, as on a full disk, nothing of it is left."""
        run = self.new()
        try:
            yield run
        except BaseException:
            shutil.rmtree(run.folder, ignore_errors=True)
            raise

    def _next_number(self) -> int:
        return max((run.number for run in self.all()), default=0) + 1

    def copy(self, run: Run) -> Run:
        """A draft with the same inputs and options, so that the earlier results stay."""
        with self.filling() as new:
            for role in run.names:
                shutil.copytree(run.folder / role, new.folder / role)
            for each in (run, run.as_answered()):
                if each.preview() is not None:
                    shutil.copy(each.preview_file, new.folder)
            own = {key: vars(new)[key] for key in _NOT_COPIED}
            self.save(new := replace(run, **own, made_from=run.id))
        return new

    def get(self, run_id: str) -> Run | None:
        if not _ID.fullmatch(run_id):
            return None
        folder = self.folder / "runs" / run_id
        with self.lock:
            try:
                run = Run(folder, **json.loads(patiently((folder / "run.json").read_bytes)))
            except (FileNotFoundError, TypeError, ValueError):
                return None
            if run.state == "working":
                with suppress(Timeout), run.lease():
                    run.state = "interrupted"  # its server is gone
        return run

    def all(self) -> list[Run]:
        """The newest first."""
        found = (self.get(path.name) for path in (self.folder / "runs").iterdir())
        return sorted(filter(None, found), key=lambda run: -run.created)

    def save(self, run: Run) -> None:
        record = {key: value for key, value in asdict(run).items() if key != "folder"}
        with self.lock:
            patiently((run.folder / "run.tmp").write_text, json.dumps(record), "utf-8")
            patiently((run.folder / "run.tmp").replace, run.folder / "run.json")

    @contextmanager
    def changing(self, run: Run) -> Iterator[Run]:
        """The run as it is now, saved afterwards."""
        with self.lock:
            yield (current := self.get(run.id) or run)
            self.save(current)

    def wait(self, run: Run, seconds: float) -> None:
        """Until the run is no longer working, or that long."""
        deadline = time.monotonic() + seconds
        while (now := self.get(run.id)) and now.state == "working" and time.monotonic() < deadline:
            time.sleep(0.03)

    def cancel(self, run: Run) -> None:
        with self.changing(run) as current:
            current.cancelling = True
        self.wait(run, 10)

    def delete(self, run: Run) -> None:
        if run.state == "working":  # otherwise nothing is written, so a full disk is no hindrance
            self.cancel(run)
        with self.lock:
            patiently(run.folder.rename, run.folder.with_suffix(".deleted"))
            self._finish_deleting()

    def _finish_deleting(self) -> None:
        """Also at the start, so that a kill leaves neither half a run nor unlisted patients."""
        with self.lock:
            for folder in list((self.folder / "runs").glob("*.deleted")):
                shutil.rmtree(folder, ignore_errors=True)


def _safe_name(name: str) -> str:
    """Like the user's name for a file, since reports quote it, but harmless in any path."""
    stem, suffix = os.path.splitext(re.sub(r"[^\w.()（） -]", "_", name))
    stem = stem[:_LONGEST_STEM].strip(". ") or "table"
    return "_" * bool(_WINDOWS_DEVICE.match(stem)) + stem + suffix[:10].rstrip(". ")
