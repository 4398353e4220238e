"""model.zip: JSON, plain arrays and CatBoost's own format, never a pickle.

docs/reference/models.md describes it. Every later release must open what an earlier one
wrote, so the names here are spelt out rather than taken from the classes.
"""

import hashlib
import json
import math
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import diagnostat
from diagnostat.errors import DataError
from diagnostat.families.outcome import LogScale, Outcome
from diagnostat.fitted.development import Development, Parent
from diagnostat.fitted.fingerprint import Fingerprint
from diagnostat.fitted.limits import Scale
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.parts import PartReader, PartWriter
from diagnostat.fitted.sources import StoredSource
from diagnostat.messages import note_from_data, note_to_data
from diagnostat.runtime.output import staged_file
from diagnostat.tables.characteristics import Summary
from diagnostat.tables.typing.variables import Variable
from diagnostat.validation.intervals import Estimate

Manifest = dict[str, Any]
FORMAT, FORMAT_VERSION = "diagnostat-model", 3
MOST_BYTES = 2_000_000_000  # unpacked
MOST_MANIFEST_BYTES = 200_000_000
_MANIFEST, _CHECKSUMS = "model.json", "checksums.json"
_OUTCOME = ("name", "event", "non_event", "classes", "ordered", "time", "horizons", "competing")
_LOG = ("shift", "floor", "ceiling")
_SUMMARY = ("known", "missing", "counts", "mean", "sd", "quartiles", "symmetric")
_FINGERPRINT = ("columns", "digest", "rows", "built_on")
_VARIABLE = ("name", "levels", "unit")
_SCALE = ("range", "limits", "centiles")
_PARENT = ("digest", "model", "method", "rows")


def save_model(model: DiagnosticModel, path: str | Path) -> None:
    """Write a model file. An earlier one of ours is kept, and any other file is left alone.

    >>> from diagnostat import read_table, run_study
    >>> table = read_table("examples/cirrhosis.csv")
    >>> quick = dict(models="short", folds=2, repeats=1, bootstraps=0, importance=False)
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> save_model(saved, "cirrhosis.zip")
    >>> load_model("cirrhosis.zip").recommended
    'short'
    """
    with staged_file(Path(path)) as staged, zipfile.ZipFile(staged, "w") as archive:
        members = _members(model)
        members[_CHECKSUMS] = _json({name: _digest(each) for name, each in members.items()})
        for name, content in members.items():  # undated, so that one model gives one file
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 3)


def model_digest(model: DiagnosticModel) -> str:
    """The SHA-256 of the model.json that this release writes for it."""
    return _digest(_members(model)[_MANIFEST])


def _members(model: DiagnosticModel) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        writer = PartWriter(Path(scratch))
        places = {name: writer.add(each) for name, each in model.models.items()}
    log = model.outcome.log
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": diagnostat.__version__,
        "outcome": _fields(model.outcome, _OUTCOME) | {"log": log and _fields(log, _LOG)},
        "variables": [
            _fields(each, _VARIABLE)
            | {"range": span.tolist(), "limits": limits.tolist(), "centiles": centiles.tolist()}
            for each, span, limits, centiles in zip(
                model.variables, model.ranges, model.limits, model.centiles, strict=True
            )
        ],
        "recommended": model.recommended,
        "readable": model.readable,
        "prevalence": model.prevalence,
        "answers": model.answers,
        "earlier_answers": model.earlier_answers,
        "unit_unknown": model.unit_unknown,
        "sources": [
            _fields(each.variable, _VARIABLE)
            | {"scale": _of_scale(each.scale), "date": each.is_date}
            for each in model.sources
        ],
        "targets": model.targets,
        "outcome_scale": _of_scale(model.outcome_scale),
        "cautions": list(map(note_to_data, model.cautions)),
        "development": model.development and _described(model.development),
        "parent": model.parent and _fields(model.parent, _PARENT),
        "models": {name: {"part": places[name], "cutoffs": model.cutoffs[name]} for name in places},
        "parts": writer.parts,
    }
    return {_MANIFEST: _json(manifest), **writer.files}


def _of_scale(scale: Scale | None) -> Manifest | None:
    return {key: e.tolist() for key, e in zip(_SCALE, scale, strict=True)} if scale else None


def _scale(stored: Manifest | None) -> Scale | None:
    return Scale(*(np.array(stored[key], dtype=float) for key in _SCALE)) if stored else None


def _described(development: Development) -> Manifest:
    return {
        "rows": development.rows,
        "events": development.events,
        "events_by_horizon": development.events_by_horizon,
        "validations": list(map(note_to_data, development.validations)),
        "cautions": list(map(note_to_data, development.cautions)),
        "risk_cuts": list(development.risk_cuts),
        "performance": {
            name: {key: each.to_dict() for key, each in measures.items()}
            for name, measures in development.performance.items()
        },
        "summaries": [_fields(each, _SUMMARY) for each in development.summaries],
        "fingerprints": [_fields(each, _FINGERPRINT) for each in development.fingerprints],
    }


def _fields(record: object, names: tuple[str, ...]) -> Manifest:
    """JSON has no NaN, so a field that holds one is left out, and must have it as its default."""
    found = {name: getattr(record, name) for name in names}
    return {name: value for name, value in found.items() if not _has_nan(value)}


def _has_nan(value: object) -> bool:
    parts = value if isinstance(value, tuple) else (value,)
    return any(isinstance(part, float) and math.isnan(part) for part in parts)


def _arguments(stored: Manifest, names: tuple[str, ...]) -> Manifest:
    return {
        n: tuple(stored[n]) if isinstance(stored[n], list) else stored[n]
        for n in names
        if n in stored
    }


def load_model(path: str | Path) -> DiagnosticModel:
    """Open a model.zip. One that is cut short, altered or from a newer release is refused.

    >>> from diagnostat import read_table, run_study
    >>> table = read_table("examples/cirrhosis.csv")
    >>> quick = dict(models="short", folds=2, repeats=1, bootstraps=0, importance=False)
    >>> saved = run_study(table[::2], "cirrhosis", "yes", n_jobs=1, **quick).model
    >>> save_model(saved, "cirrhosis.zip")
    >>> load_model("cirrhosis.zip").predict(table.head(1)).tolist()
    ['yes']
    """
    path = Path(path)
    if not path.is_file():
        raise DataError(
            "There is no file {path!r}. Give the model.zip that a study wrote.", path=str(path)
        )
    try:
        with zipfile.ZipFile(path) as archive:
            return _load(archive, path)
    except DataError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, ArithmeticError),
        *(RuntimeError, LookupError, TypeError, ValueError, AttributeError, StopIteration),
    ) as error:
        raise DataError(
            "{path!r} is damaged or is not a diagnostat model ({cause}). Copy it again, or rerun "
            "the study.",
            path=str(path),
            cause=f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip("."),
        ) from None


def _load(archive: zipfile.ZipFile, path: Path) -> DiagnosticModel:
    """Nothing large is held in memory until the file has proved to be whole."""
    sizes = {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}
    if _MANIFEST not in sizes and (inner := [name for name in sizes if name.endswith(".zip")]):
        raise DataError(
            "{path!r} is a folder of results, packed as a zip file. Unpack it, and open the model "
            "inside, {name!r}.",
            path=str(path),
            name=inner[0],
        )
    if sum(sizes.values()) > MOST_BYTES:
        raise ValueError(f"it unpacks to over {MOST_BYTES:,} bytes")
    if max(sizes[_MANIFEST], sizes[_CHECKSUMS]) > MOST_MANIFEST_BYTES:
        raise ValueError(f"its JSON unpacks to over {MOST_MANIFEST_BYTES:,} bytes")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError("it is of another format")
    if type(manifest["format_version"]) is not int or manifest["format_version"] < 1:
        raise ValueError("its format_version is no version")
    if manifest["format_version"] > FORMAT_VERSION:
        raise DataError(
            "{path!r} has format version {version}, from a newer diagnostat; this one reads up to "
            "{known}. Upgrade diagnostat.",
            path=str(path),
            version=manifest["format_version"],
            known=FORMAT_VERSION,
        )
    checksums = json.loads(archive.read(_CHECKSUMS))
    if checksums.keys() != sizes.keys() - {_CHECKSUMS} or any(
        hashlib.file_digest(archive.open(name), "sha256").hexdigest() != checksums[name]  # type: ignore[call-overload]
        for name in checksums
    ):
        raise ValueError("its content has changed since it was saved")
    # These import pydantic, which is slow, and of no use to a study.
    from diagnostat.fitted.migrations import migrated
    from diagnostat.fitted.schema import require_sound

    require_sound(manifest := migrated(manifest))
    model = _build(manifest, archive)
    blank = np.full((1, len(model.variables)), np.nan)
    for name in model.models:
        with suppress(DataError):  # it needs CatBoost, and will say so when it is asked for
            if model.scores(blank, name).shape[1:] != model.family.shape:
                raise ValueError("a model is not of its kind of outcome")
    return model


def _build(manifest: Manifest, archive: zipfile.ZipFile) -> DiagnosticModel:
    entries, models, parent = manifest["variables"], manifest["models"], manifest["parent"]
    variables = tuple(Variable(**_arguments(each, _VARIABLE)) for each in entries)
    parts = PartReader(variables, archive.read).read(manifest["parts"])
    log = manifest["outcome"]["log"]
    return DiagnosticModel(
        outcome=Outcome(
            **_arguments(manifest["outcome"], _OUTCOME),
            log=log and LogScale(**_arguments(log, _LOG)),
        ),
        variables=variables,
        models={name: parts[each["part"]] for name, each in models.items()},
        cutoffs={name: dict(each["cutoffs"]) for name, each in models.items()},
        recommended=manifest["recommended"],
        readable=manifest["readable"],
        ranges=np.array([each["range"] for each in entries], dtype=float),
        limits=np.array([each["limits"] for each in entries], dtype=float),
        centiles=np.array([each["centiles"] for each in entries], dtype=float),
        prevalence=manifest["prevalence"],
        answers=manifest["answers"],
        earlier_answers=tuple(manifest["earlier_answers"]),
        targets=manifest["targets"],
        outcome_scale=_scale(manifest["outcome_scale"]),
        sources=tuple(
            StoredSource(
                Variable(**_arguments(each, _VARIABLE)), _scale(each["scale"]), each["date"]
            )
            for each in manifest["sources"]
        ),
        cautions=tuple(map(note_from_data, manifest["cautions"])),
        development=manifest["development"] and _development(manifest["development"]),
        parent=parent and Parent(**_arguments(parent, _PARENT)),
        unit_unknown=tuple(manifest["unit_unknown"]),
    )


def _development(stored: Manifest) -> Development:
    return Development(
        stored["rows"],
        stored["events"],
        {
            name: {key: Estimate.from_dict(each) for key, each in measures.items()}
            for name, measures in stored["performance"].items()
        },
        tuple(Summary(**_arguments(each, _SUMMARY)) for each in stored["summaries"]),
        tuple(Fingerprint(**_arguments(each, _FINGERPRINT)) for each in stored["fingerprints"]),
        stored["events_by_horizon"],
        tuple(map(note_from_data, stored["validations"])),
        tuple(map(note_from_data, stored["cautions"])),
        tuple(stored["risk_cuts"]),
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _json(content: object) -> bytes:
    return json.dumps(content, allow_nan=False).encode()
