"""A run as it stands: its progress, questions or results, its files, and putting an end to it."""

import time
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, send_file, url_for
from werkzeug import Response

from diagnostat.app import downloads
from diagnostat.app.goals import GOALS
from diagnostat.app.runs import Run
from diagnostat.app.saved_models import model_facts
from diagnostat.app.views import context
from diagnostat.app.views.layout import language

pages = Blueprint("results", __name__)
_PAGES = ("report.html", "validation.html", "calculator.html")


@pages.get("/runs/<run_id>")
def show(run_id: str) -> str | Response:
    run = context.find(run_id)
    if run.state == "working":
        return render_template("progress.html", run=run, seconds=time.time() - run.started)
    if run.state == "asked":
        return render_template("questions.html", run=run)
    if run.state == "done":
        files = run.files()
        return render_template(
            "result.html",
            run=run,
            files=files,
            shown=[name for name in _PAGES if name in files],
            shareable=downloads.names_in(run, "shareable"),
            has_figures=bool(downloads.names_in(run, "figures")),
            facts=model_facts(run),
            command=_command(run),
        )
    if run.state in ("draft", "refused") and run.task == "read" and "table" in run.names:
        return redirect(url_for("tables.show", run_id=run.id), 303)
    if run.state in ("draft", "refused") and run.task in GOALS and GOALS[run.task].shown:
        return redirect(url_for("analysis.form", run_id=run.id), 303)
    return render_template("stopped.html", run=run)


@pages.get("/runs/<run_id>/progress")
def progress(run_id: str) -> dict[str, Any]:
    run = context.find(run_id)
    stage = run.stage[language()] if run.stage else None
    return {"working": run.state == "working", "stage": stage, "fraction": run.fraction}


@pages.post("/runs/<run_id>/cancel")
def cancel(run_id: str) -> Response:
    context.services().runs.cancel(run := context.find(run_id))
    return context.go_to(run)


@pages.post("/runs/<run_id>/again")
def again(run_id: str) -> Response:
    if (run := context.find(run_id)).state not in ("cancelled", "failed", "interrupted"):
        return context.go_to(run)
    return context.launch(run, run.task)


@pages.post("/runs/<run_id>/patients")
def open_patients(run_id: str) -> Response:
    """From one patient's page to a table of them, with the same model."""
    if (run := context.find(run_id)).task != "calculator" or not request.files.get("table"):
        abort(400)
    run = context.services().runs.copy(run)
    context.take_upload(run, "table")
    return context.launch(run, "read")


@pages.route("/runs/<run_id>/delete", methods=["GET", "POST"])
def delete(run_id: str) -> str | Response:
    run = context.find(run_id)
    if request.method != "POST":
        return render_template("delete.html", run=run)
    context.services().runs.delete(run)
    return redirect(url_for("tables.home"), 303)


@pages.get("/runs/<run_id>/files/<path:name>")
def file(run_id: str, name: str) -> Response:
    if name not in (run := context.find(run_id)).files():
        abort(404)
    is_shown = name in _PAGES and "download" not in request.args
    return send_file(
        run.results / name,
        as_attachment=not is_shown,
        download_name=downloads.download_name(run, name),
    )


@pages.get("/runs/<run_id>/<any(figures, shareable, results):part>.zip")
def bundle(run_id: str, part: str) -> Response:
    if not downloads.names_in(run := context.find(run_id), part):
        abort(404)
    name = downloads.zip_name(run, part)
    return send_file(downloads.packed(run, part), as_attachment=True, download_name=name)


def _command(run: Run) -> str | None:
    if run.task == "calculator":
        return None
    goal = GOALS[run.task]
    arguments = [path for role in goal.inputs if (path := run.input(role))]
    out = {"out": Path(goal.out_file or "results")} if arguments else {}
    return context.services().spell(run.task, arguments, run.keywords() | out)
