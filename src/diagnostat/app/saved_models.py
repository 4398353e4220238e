"""Which model a run made or used: its file's name, where it came from, and handing it on."""

import json
import time
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from diagnostat.app.labels import in_each_language
from diagnostat.app.runs import Run, Texts
from diagnostat.messages import LANGUAGES, Note
from diagnostat.models.registry import title

MODEL = "model.zip"
OPENED = Note("A file that you opened")
_MAKERS = {"study": "model", "update": "updated_model"}
_LONGEST_STEM = 25  # leaves room for the rest, in a name that `Run.input` does not shorten
_MOST_READ = 20_000_000  # bytes of a model's JSON that the server will look through


def has_made_model(run: Run) -> bool:
    return run.state == "done" and (run.results / MODEL).exists()


def file_name(run: Run) -> str:
    """Of the model that the run made, or else used. The time tells one table's models apart."""
    if run.task not in _MAKERS:
        return run.names["model"]
    stamp = time.strftime("%Y-%m-%d_%H%M%S", time.localtime(run.started))
    return f"{Path(run.names['table']).stem[:_LONGEST_STEM]}_{_MAKERS[run.task]}_{stamp}.zip"


def hand_on(maker: Run, run: Run) -> None:
    """Give the run its own copy of the model that `maker` made."""
    with (maker.results / MODEL).open("rb") as model:
        run.add_input("model", file_name(maker), model)
    run.model_origin = _origin(maker)


def held_models(run: Run, makers: Sequence[Run]) -> dict[str, list[str]]:
    """The names in each saved model: by its maker's id, and under "" for the run's own."""
    files = {"": run.input("model")} | {each.id: each.results / MODEL for each in makers}
    return {key: names for key, path in files.items() if path and (names := _names_in(path))}


def _names_in(path: Path) -> list[str]:
    """None if they cannot be read. Loading the model, in a worker, will say why."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("model.json") as manifest:
            return [name for name in json.loads(manifest.read(_MOST_READ))["models"] if title(name)]
    except (
        *(OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
        *(LookupError, TypeError, ValueError, AttributeError),
    ):
        return []


def model_facts(run: Run) -> dict[str, Texts]:
    """By the keys of `words.MODEL_FACTS`. A run of release 0.2.0 recorded only some of them."""
    if run.task not in (*_MAKERS, "predict", "validate", "calculator"):
        return {}
    origin = _origin(run) if run.task in _MAKERS else run.model_origin
    has_file = run.task not in _MAKERS or (run.results / MODEL).exists()
    file = dict.fromkeys(LANGUAGES, file_name(run)) if has_file else {}
    known = {"file": file, "origin": origin, **run.model_facts}
    return {key: texts for key, texts in known.items() if texts}


def _origin(maker: Run) -> Texts:
    table = maker.names["table"]
    if maker.task == "study":
        return in_each_language(Note("The study of {table}", table=table))
    earlier = maker.names["model"]
    return in_each_language(Note("The update of {model} on {table}", model=earlier, table=table))
