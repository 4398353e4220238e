"""The first page, opening a table or a model, and how the table was read."""

from pathlib import Path

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from diagnostat.app.forms import read_form
from diagnostat.app.goals import READING
from diagnostat.app.saved_models import has_made_model
from diagnostat.app.views import context
from diagnostat.app.views.layout import language
from diagnostat.runtime.scanners import patiently

pages = Blueprint("tables", __name__)
_EXAMPLE = "cirrhosis.csv"
_COLUMNS_A_PAGE = 100


@pages.get("/")
def home() -> str:
    runs = context.services().runs
    with runs.lock:
        for run in runs.all():
            if run.is_unusable:  # its user has given up on it, by coming here
                runs.delete(run)
    return render_template("home.html", runs=runs.all())


@pages.post("/table")
def open_table() -> Response:
    if not request.files.get("table"):
        abort(400)
    with context.services().runs.filling() as run:
        context.take_upload(run, "table")
        return context.launch(run, "read")


@pages.post("/example")
def open_example() -> Response:
    package = Path(__file__).parents[1]
    places = (package / _EXAMPLE, package.parents[2] / "examples" / _EXAMPLE)  # wheel, checkout
    source = next(filter(Path.exists, places))
    with source.open("rb") as table, context.services().runs.filling() as run:
        run.add_input("table", _EXAMPLE, table)
        run.options = {"outcome": "cirrhosis", "event": "yes"}
        return context.launch(run, "read")


@pages.get("/model")
def choose_model() -> str:
    return render_template("model.html", models=context.runs_with_models())


@pages.post("/model")
def open_model() -> Response:
    if not (request.files.get("model") or request.form.get("saved")):
        abort(400)
    with context.services().runs.filling() as run:
        context.take_model(run)
        if context.take_upload(run, "table"):
            return context.launch(run, "read")
        run.options = {"lang": language()}
        return context.launch(run, "calculator")


@pages.get("/runs/<run_id>/table")
def show(run_id: str) -> str | Response:
    run = context.find(run_id)
    if "table" not in run.names or (run.task, run.state) == ("read", "working"):
        return context.go_to(run)
    preview, wanted = context.shown_preview(run), request.args.get("find", "").strip()
    every = preview["columns"] if preview else []
    columns = [each for each in every if wanted.casefold() in each["name"].casefold()]
    n_pages = max(-(-len(columns) // _COLUMNS_A_PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), n_pages)
    return render_template(
        "table.html",
        run=run,
        preview=preview,
        columns=columns[(page - 1) * _COLUMNS_A_PAGE : page * _COLUMNS_A_PAGE],
        is_wide=len(every) > _COLUMNS_A_PAGE,
        wanted=wanted,
        page=page,
        n_pages=n_pages,
        fields=READING,
        known_columns=context.known_columns(run),
        is_answered=run.as_answered().preview_file.exists(),
    )


@pages.post("/runs/<run_id>/table")
def read_again(run_id: str) -> Response:
    if "table" not in (run := context.find(run_id)).names:
        abort(404)
    if run.task == "update" and has_made_model(run):
        run.answers = []  # the copy goes on with the new model, and the old one asked for these
    run = context.editable(run)
    run.earlier_task, run.was_read = run.goal, run.was_read or run.preview_file.exists()
    run.reading, problem = read_form(READING, request.form)
    patiently(run.preview_file.unlink, True)
    shown = context.launch(run, "read", problem)
    return redirect(url_for("tables.home"), 303) if "draft" in request.form else shown
