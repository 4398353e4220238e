"""What sets a run apart from the one before it, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from diagnostat.app import forms
from diagnostat.app.goals import GOALS, READING
from diagnostat.app.label_editor import kept_rows
from diagnostat.app.labels import in_each_language
from diagnostat.app.runs import Run, Texts
from diagnostat.messages import Note
from diagnostat.models.registry import title
from diagnostat.options.option import Option
from diagnostat.tables.answers import merge_options
from diagnostat.text.language import series

_MOST_SHOWN = 4


def changes(run: Run, others: Sequence[Run]) -> Texts | None:
    """Since the run that it was made from, or else the last such analysis of such a table.

    `others` come newest first.
    """
    alike = [
        each
        for each in others
        if (each.task, each.names.get("table")) == (run.task, run.names.get("table"))
        and each.created < run.created
        and each.state in ("done", "working")
    ]
    if run.task not in GOALS or not alike:
        return None
    before = next((each for each in alike if each.id == run.made_from), alike[0])
    if not (found := list(_differences(run, before))):
        return in_each_language(Note("The same options as run {number}", number=before.number))
    said = found[0]
    for each in found[1:_MOST_SHOWN]:
        said = Note("{first}; {second}", first=said, second=each)
    if more := len(found[_MOST_SHOWN:]):
        said = Note("{shown} and {more} more", shown=said, more=more)
    said = Note("Changed from run {number}: {changes}", number=before.number, changes=said)
    return in_each_language(said, run.task)


def _differences(run: Run, before: Run) -> Iterator[str]:
    new, old = _settings(run), _settings(before)
    for field in (*GOALS[run.task].fields, *READING):
        if field.kind.control == "predictors":
            yield from _predictors(run, new, old)
        elif field.kind.control == "labels":
            if kept_rows(run) != kept_rows(before):
                yield Note("other names or units")
        elif new.get(field.keyword) != old.get(field.keyword):
            value = _shown(field, new.get(field.keyword))
            yield Note("{label} = {value}", label=field.label, value=value)


def _settings(run: Run) -> dict[str, Any]:
    """By the fields' keywords. A file stands as its name."""
    files = {"saved" if role == "model" else role: name for role, name in run.names.items()}
    return merge_options(
        run.reading, *(each["options"] for each in run.answers), run.options, files
    )


def _predictors(run: Run, new: dict[str, Any], old: dict[str, Any]) -> Iterator[str]:
    columns = (run.preview() or {}).get("columns", ())
    now, then = forms.ticked(new, columns), forms.ticked(old, columns)
    if dropped := sorted(then - now - forms.with_roles(new)):
        yield Note("without {names}", names=series(dropped, _MOST_SHOWN))
    if added := sorted(now - then):
        yield Note("with {names}", names=series(added, _MOST_SHOWN))


def _shown(field: Option, value: Any) -> str:
    if value is None:
        return Note("the default")
    if isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    if isinstance(value, list):
        return series((_shown(field, each) for each in value), _MOST_SHOWN)
    if value in field.kind.choices:
        return field.kind.choices[value]
    if isinstance(value, bool):
        return Note("ticked") if value else Note("unticked")
    if field.kind.control in ("models", "held"):
        try:
            return title(value)
        except KeyError:  # the library will say that there is no such model
            return str(value)
    return f"{value:g}" if isinstance(value, float) else str(value)
