"""The first page, opening a table or a model, and how the table was read."""

from pathlib import Path

from flask import Blueprint, abort, render_template, request
from werkzeug import Response

from diagnostat.app.forms import read_form
from diagnostat.app.goals import READING
from diagnostat.app.views import context
from diagnostat.app.views.layout import language

pages = Blueprint("tables", __name__)
_EXAMPLE = "cirrhosis.csv"
_COLUMNS_A_PAGE = 100


@pages.get("/")
def home() -> str:
    return render_template("home.html", runs=context.services().runs.all())


@pages.post("/table")
def open_table() -> Response:
    if not request.files.get("table"):
        abort(400)
    context.take_upload(run := context.services().runs.new(), "table")
    return context.launch(run, "read")


@pages.post("/example")
def open_example() -> Response:
    package = Path(__file__).parents[1]
    places = (package / _EXAMPLE, package.parents[2] / "examples" / _EXAMPLE)  # wheel, checkout
    with next(filter(Path.exists, places)).open("rb") as table:
        (run := context.services().runs.new()).add_input("table", _EXAMPLE, table)
    run.options = {"outcome": "cirrhosis", "event": "yes"}
    return context.launch(run, "read")


@pages.get("/model")
def choose_model() -> str:
    return render_template("model.html", models=context.runs_with_models())


@pages.post("/model")
def open_model() -> Response:
    if not (request.files.get("model") or request.form.get("saved")):
        abort(400)
    context.take_model(run := context.services().runs.new())
    if context.take_upload(run, "table"):
        return context.launch(run, "read")
    run.options = {"lang": language()}
    return context.launch(run, "calculator")


@pages.get("/runs/<run_id>/table")
def show(run_id: str) -> str | Response:
    run = context.find(run_id)
    if "table" not in run.names or (run.task, run.state) == ("read", "working"):
        return context.go_to(run)
    preview, wanted = run.preview(), request.args.get("find", "").strip()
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
    )


@pages.post("/runs/<run_id>/table")
def read_again(run_id: str) -> Response:
    if "table" not in (run := context.find(run_id)).names:
        abort(404)
    run = context.editable(run)
    run.reading, problem = read_form(READING, request.form)
    run.answers, run.options = [], {}  # they were about the table as it was read before
    run.preview_file.unlink(missing_ok=True)
    return context.launch(run, "read", problem)
