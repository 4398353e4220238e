"""What every page needs: the runs, the workers, and the run that an address names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from flask import abort, current_app, redirect, request, url_for
from werkzeug import Response

from diagnostat.app import saved_models
from diagnostat.app.changes import changes
from diagnostat.app.forms import require_no_path
from diagnostat.app.labels import in_each_language
from diagnostat.app.runs import Run, Runs
from diagnostat.app.workers import Workers
from diagnostat.errors import DataError

Speller = Callable[[str, Sequence[Path], Mapping[str, Any]], str]  # command, arguments, options
LARGEST_UPLOAD = 500_000_000  # bytes
_PATIENCE = 1.0  # seconds to wait for a quick outcome, rather than flash a progress bar


@dataclass(frozen=True)
class Services:
    runs: Runs
    workers: Workers
    spell: Speller


def services() -> Services:
    return current_app.extensions["diagnostat"]


def find(run_id: str) -> Run:
    return services().runs.get(run_id) or abort(404)


def editable(run: Run, keeps_model: bool = False) -> Run:
    """The run itself, or a copy if it has results to keep or is still at work.

    The copy goes on with the model that the run made, unless it `keeps_model` that the run used.
    """
    if run.state not in ("done", "working"):
        return run
    copy = services().runs.copy(run)
    if saved_models.has_made_model(run) and not keeps_model:
        saved_models.hand_on(run, copy)
    return copy


def go_to(run: Run) -> Response:
    return redirect(url_for("results.show", run_id=run.id), 303)


def launch(run: Run, task: str, problem: str | None = None) -> Response:
    """Start a task, unless the form had a problem, and go to the page that shows how it went."""
    runs, run.task = services().runs, task
    try:
        require_no_path(run.options)
    except DataError as error:
        problem = problem or error.message
    with runs.lock:
        if find(run.id).state == "working":  # a second click, or another tab, came first
            return go_to(run)
        run.changes = changes(run, runs.all())
        if problem is None:
            services().workers.start(run)
        else:
            run.state, run.error = "refused", in_each_language(problem, task)
            runs.save(run)
    runs.wait(run, _PATIENCE)
    return go_to(run)


def take_upload(run: Run, role: str) -> bool:
    """Whether the form had a file for this role."""
    if upload := request.files.get(role):
        run.add_input(role, PureWindowsPath(upload.filename or "").name, upload.stream)
    return bool(upload)


def take_model(run: Run) -> bool:
    """An uploaded model, or else an earlier run's. Returns whether the run has one.

    Answers are dropped with the model that asked for them, as another may expect other units.
    """
    if take_upload(run, "model"):
        run.model_origin, run.answers = in_each_language(saved_models.OPENED), []
    elif source := request.form.get("saved"):
        if not saved_models.has_made_model(earlier := find(source)):
            abort(404)
        saved_models.hand_on(earlier, run)
        run.answers = []
    return "model" in run.names


def shown_preview(run: Run) -> dict[str, Any] | None:
    """The table as its answers leave it."""
    return (preview := run.preview()) and (run.as_answered().preview() or preview)


def known_columns(run: Run) -> list[dict[str, Any]]:
    """What the lists of `pickers` offer."""
    return [
        {key: each[key] for key in ("name", "type", "labels")}
        | {"has_more": each["n_levels"] > len(each["levels"])}
        for each in (shown_preview(run) or {}).get("columns", ())
    ]


def runs_with_models() -> list[Run]:
    return list(filter(saved_models.has_made_model, services().runs.all()))
