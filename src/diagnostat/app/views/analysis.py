"""Choosing a goal, filling in its form, and answering the table's questions."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response

from diagnostat.app import forms, label_editor, words
from diagnostat.app.goals import GOALS, Goal
from diagnostat.app.model_choices import MODEL_GROUPS
from diagnostat.app.paper_kinds import OWN, PAPER_KINDS, with_settings
from diagnostat.app.runs import Run
from diagnostat.app.saved_models import has_made_model, held_models
from diagnostat.app.views import context
from diagnostat.app.views.layout import language
from diagnostat.errors import DataError

pages = Blueprint("analysis", __name__)
_NO_TABLE: dict[str, Any] = {"columns": [], "version": 0}
_LONGEST_NAME = 80


@pages.get("/runs/<run_id>/goal")
def choose(run_id: str) -> str | Response:
    if (run := context.find(run_id)).preview() is None:
        return context.go_to(run)
    return render_template("goal.html", run=run)


@pages.get("/sample-size")
@pages.get("/runs/<run_id>/options")
def form(run_id: str | None = None) -> str | Response:
    run, name, goal, preview = _subject(run_id)
    values = forms.starting_values(run, name) if run else {}
    paper = _paper(run, name)
    values = with_settings(values, run.paper if run and run.goal == name else "", paper)
    known = (context.shown_preview(run) or preview)["columns"] if run else []
    values["lang"] = request.args.get("lang") or values.get("lang") or language()
    models = context.runs_with_models() if "model" in goal.inputs else []
    held = held_models(run, models) if run and "model" in goal.inputs else {}
    usual = (name for group in MODEL_GROUPS.values() for name in group)
    return render_template(
        "options.html",
        run=run,
        name=name,
        goal=goal,
        paper=paper or OWN,
        label_lines=label_editor.editor_lines(run, name, known) if run else [],
        are_labels_cut=len(known) > label_editor.MOST_COLUMNS,
        is_same_goal=run is not None and run.goal == name,
        columns=preview["columns"],
        table_version=preview["version"],
        values=values,
        ticked=forms.ticked(values, preview["columns"]),
        models=models,
        held=held,
        model_names=dict.fromkeys([*(name for each in held.values() for name in each), *usual]),
        known_columns=context.known_columns(run) if run and goal.inputs else [],
        # An update that is changed and run again starts from the same model as before.
        chosen_model=run.id if run and run.goal != name and has_made_model(run) else None,
    )


@pages.post("/sample-size")
@pages.post("/runs/<run_id>/options")
def submit(run_id: str | None = None) -> Response:
    run, name, goal, preview = _subject(run_id)
    if request.form.get("table_version") != str(preview["version"]):
        abort(409)  # columns are sent by position, and another tab has changed them
    options, problem = forms.read_form(goal.fields, request.form, preview["columns"])
    takes_model = "model" in goal.inputs  # then the form says which
    if run is None:
        with context.services().runs.filling() as run:
            run.options, run.name = options, _name()
            return context.launch(run, name, problem)
    shown, run = run, context.editable(run, takes_model)
    run.name, run.paper = _name(), _paper(run, name)
    run.answers = forms.standing_answers(run, name, options, request.form.getlist("answer"))
    is_cohort_gone = not {*run.options.get("validate_on", ())} <= {*options.get("validate_on", ())}
    keeps_file = "cohort" in request.form and not request.files.get("cohort")
    if is_cohort_gone or ("cohort" in run.names and not keeps_file):
        forms.forget_cohorts_answers(run)
    run.options = options
    offered = {field.keyword for field in goal.fields}
    for role in ("groups", "cohort"):
        if role not in offered or not (context.take_upload(run, role) or role in request.form):
            run.remove_input(role)
    try:
        label_editor.take_labels(run, request.form, request.files.get("label_sheet"))
    except DataError as error:
        problem = problem or error.message
    if takes_model and not context.take_model(run):
        problem = words.NO_MODEL
    if "draft" in request.form:
        run.task, run.state, run.error = name, "draft", None
        context.services().runs.save(run)
        return redirect(_destination(run, shown), 303)
    return context.launch(run, name, problem)


@pages.post("/runs/<run_id>/name")
def rename(run_id: str) -> Response:
    with context.services().runs.changing(context.find(run_id)) as run:
        run.name = _name()
    return context.go_to(run)


@pages.post("/runs/<run_id>/answers")
def answer(run_id: str) -> Response:
    run = context.find(run_id)
    if run.state != "asked" or request.form.get("round") != str(run.started):
        return context.go_to(run)  # another tab has answered these
    try:
        choices = [
            question["choices"][int(request.form[f"question{number}"])]
            for number, question in enumerate(run.questions)
        ]
    except (ValueError, IndexError):
        abort(400)
    forms.take_answers(run, choices)
    return context.launch(run, run.task)


def _destination(draft: Run, shown: Run) -> str:
    """Of the link that was followed. The results are those of the run whose form was shown."""
    return {
        "home": url_for("tables.home"),
        "goal": url_for("analysis.choose", run_id=draft.id),
        "results": url_for("results.show", run_id=shown.id),
        "criteria": url_for("tables.show", run_id=draft.id, _anchor="reading"),
    }.get(request.form["draft"], url_for("tables.show", run_id=draft.id))


def _paper(run: Run | None, goal: str) -> str:
    """The kind of paper that the address names, or else the run's. Empty for our own design."""
    name = request.args.get("paper", run.paper if run else "")
    return name if name in PAPER_KINDS and PAPER_KINDS[name].goal == goal else ""


def _name() -> str:
    return request.form.get("run_name", "").strip()[:_LONGEST_NAME]


def _subject(run_id: str | None) -> tuple[Run | None, str, Goal, dict[str, Any]]:
    """The run, the goal's name, the goal, and the table's preview."""
    run = None if run_id is None else context.find(run_id)
    if run:
        forms.untick_excluded(run)
    name = request.args.get("goal", run.goal) if run else "sample-size"
    if name not in GOALS or not GOALS[name].shown:
        abort(404)
    preview = run and run.preview() if "table" in GOALS[name].inputs else _NO_TABLE
    goal = replace(GOALS[name], paper=PAPER_KINDS.get(_paper(run, name)))
    return run, name, goal, preview or abort(409)
