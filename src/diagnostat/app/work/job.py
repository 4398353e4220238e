"""A worker's life: import the libraries while idle, then do a run and report how it went."""

import time
import traceback
import warnings
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from diagnostat.app.labels import in_each_language
from diagnostat.app.processes import keep_temporary_files_in
from diagnostat.app.runs import Run, Texts
from diagnostat.errors import DataError, DataWarning, Match, Question
from diagnostat.messages import Note
from diagnostat.runtime.garbage import collect_seldom
from diagnostat.runtime.progress import Tracker

# In the order of need, and in small steps, since a run that arrives waits for the current one.
_AHEAD = (
    *("pandas", "diagnostat.app.work.preview", "chardet", "scipy.special", "scipy.linalg"),
    *("numba", "scipy.optimize", "diagnostat.study.run", "matplotlib.figure"),
    *("diagnostat.report.files", "docx", "diagnostat.report.render.word"),
)
_NEWS_EVERY = 0.2  # seconds


def main(connection: Connection) -> None:
    collect_seldom()
    ahead = list(_AHEAD)
    while True:
        while ahead and not connection.poll():
            import_module(ahead.pop(0))
        run = connection.recv()
        connection.send(_attempt(run, _reporting_to(connection)))


def _reporting_to(connection: Connection) -> Tracker:
    stage, sent = "", 0.0

    def report(tracker: Tracker) -> None:
        nonlocal stage, sent
        if tracker.stage != stage or time.monotonic() > sent + _NEWS_EVERY:
            stage, sent = tracker.stage, time.monotonic()
            connection.send({"stage": in_each_language(stage), "fraction": tracker.fraction})

    return Tracker(report)


def _attempt(run: Run, progress: Tracker) -> dict[str, Any]:
    """The fields of the run that its ending changes."""
    try:
        keep_temporary_files_in(run.folder / "temporary")
        with warnings.catch_warnings(record=True) as warned:
            _carry_out(run, progress)
    except DataError as error:
        if error.questions:
            return {"state": "asked", "questions": [_question(each) for each in error.questions]}
        return {"state": "refused", "error": _without_folders(error.message, run)}
    except MemoryError:
        advice = Note("The computer ran out of memory. Use fewer columns, or lower `n_jobs`.")
        return {"state": "refused", "error": in_each_language(advice)}
    except Exception:
        return {"state": "failed", "details": traceback.format_exc()}
    notes = dict.fromkeys(w.message.args[0] for w in warned if isinstance(w.message, DataWarning))
    state = "draft" if run.task == "read" else "done"
    said = [in_each_language(note, run.task) for note in notes]
    return {"state": state, "notes": said, "model_facts": run.model_facts}


def _carry_out(run: Run, progress: Tracker) -> None:
    progress.begin(Note("Reading the table"))
    if run.task == "read":
        from diagnostat.app.work.preview import write_preview

        write_preview(run)
    else:
        from diagnostat.app.work.analyses import analyse

        analyse(run, progress)


def _question(question: Question) -> dict[str, Any]:
    offered, found = question.choices, dict[str, Any](message=in_each_language(question.message))
    if isinstance(question, Match):
        offered = question.menu
        found["match"] = {
            "subject": question.subject,
            "is_column": question.label is None,
            "about": in_each_language(question.about),
            "is_likely": question.is_likely,
        }
    choices = [
        {"label": in_each_language(each.label), "options": dict(each.options)} for each in offered
    ]
    return found | {"choices": choices}


def _without_folders(message: str, run: Run) -> Texts:
    """The user knows a file by its name, not by where our copy is."""
    texts = in_each_language(message, run.task)
    for role, name in run.names.items():
        path = str(run.input(role))
        for lang, text in texts.items():
            texts[lang] = text.replace(repr(path), repr(name)).replace(path, name)
    return texts
