"""What is common to every page: its language, its words, and what it shows of an error."""

import errno
import time
from collections.abc import Mapping
from typing import Any

from flask import Flask, Response, render_template, request, url_for
from jinja2 import StrictUndefined, pass_context
from markupsafe import Markup
from werkzeug.exceptions import HTTPException

import diagnostat
from diagnostat.app import disk, pickers, saved_models, words
from diagnostat.app.goals import GOALS, SHAPING
from diagnostat.app.labels import spelling
from diagnostat.app.model_choices import MODEL_GROUPS, families_of
from diagnostat.app.paper_kinds import OWN, PAPER_KINDS
from diagnostat.app.views.context import LARGEST_UPLOAD, services
from diagnostat.families.known import FAMILIES
from diagnostat.messages import LANGUAGES, Note, translate, visible
from diagnostat.models.registry import title

_COOKIE, _YEAR = "diagnostat_language", 365 * 86_400
_FAMILIES_WITH = {
    fact: [name for name, facts in FAMILIES.items() if getattr(facts, fact)]
    for fact in ("has_time", "has_competing", "is_ordered", "is_yes_no", "is_amount", "has_classes")
}


def language() -> str:
    """The user's choice, or else the browser's."""
    preferred = (tag[:2].lower() for tag, _ in request.accept_languages)
    wishes = (request.args.get("language"), request.cookies.get(_COOKIE), *preferred)
    return next((each for each in wishes if each in LANGUAGES), "en")


def set_up(app: Flask) -> None:
    app.jinja_options = {
        "finalize": _shown,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.filters["when"] = lambda at: time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
    app.jinja_env.filters["typed"] = lambda x: f"{x:.15g}" if isinstance(x, float) else x
    app.jinja_env.globals.update(w=words, goals=GOALS, largest_upload=LARGEST_UPLOAD)
    app.jinja_env.globals.update(model_groups=MODEL_GROUPS, model_file=saved_models.file_name)
    app.jinja_env.globals.update(model_title=title, families_of=families_of)
    app.jinja_env.globals.update(families_with=_FAMILIES_WITH, pickers=pickers)
    app.jinja_env.globals.update(papers=PAPER_KINDS, own_design=OWN, shaping=SHAPING)
    app.context_processor(_surroundings)
    app.after_request(_remember_language)
    app.register_error_handler(HTTPException, _error_page)
    app.register_error_handler(OSError, _disk_page)


@pass_context  # or Jinja would settle constants once, in the first visitor's language
def _shown(context: object, value: Any) -> Any:
    """Whatever a template prints is translated, if it is ours, and then escaped."""
    if isinstance(value, Mapping):  # a sentence that was kept in each language
        value = value[language()]
    elif isinstance(value, Note):
        value = translate(value, lang := language(), spelling(lang))
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _surroundings() -> dict[str, Any]:
    lang = language()
    other = next(each for each in LANGUAGES if each != lang)
    here = request.endpoint if request.method == "GET" else None
    kept: dict[str, Any] = {
        key: request.args[key]
        for key in ("goal", "paper", "page", "find", "saved", "lang")
        if key in request.args
    }
    kept |= (request.view_args or {}) if here else {}
    return {
        "lang": lang,
        "other_language": other,
        "switch": url_for(here or "tables.home", **kept, language=other),
        "folder": str(services().runs.folder),
        "version": diagnostat.__version__,
    }


def _remember_language(response: Response) -> Response:
    if request.args.get("language") in LANGUAGES:
        response.set_cookie(_COOKIE, language(), max_age=_YEAR, samesite="Strict")
    return response


def _disk_page(error: OSError) -> tuple[str, int]:
    if error.errno != errno.ENOSPC and not disk.was_full(services().runs.folder, str(error)):
        raise error
    return render_template("error.html", message=disk.FULL), 507


def _error_page(error: HTTPException) -> tuple[str, int]:
    code = error.code or 500
    return render_template("error.html", message=words.ERRORS.get(code, words.ERRORS[500])), code
