"""model.zip: JSON, plain arrays and CatBoost's own format, never a pickle.

docs/model-format.md describes it. Every later release must open what an earlier one wrote, so
the names here are spelt out rather than taken from the classes.
"""

import hashlib
import io
import json
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

import diagnostat
from diagnostat.errors import DataError
from diagnostat.fitted.model import DiagnosticModel
from diagnostat.fitted.parts import PartReader, PartWriter
from diagnostat.runtime.output import staged_file
from diagnostat.tables.outcome import Outcome
from diagnostat.tables.source import Marks
from diagnostat.tables.typing.variables import Variable

FORMAT, FORMAT_VERSION = "diagnostat-model", 1
MOST_BYTES = 2_000_000_000  # unpacked
_MANIFEST, _CHECKSUMS = "model.json", "checksums.json"


def save_model(model: DiagnosticModel, path: str | Path) -> None:
    """Write a model file. An earlier one is replaced only once this is complete."""
    with (
        staged_file(Path(path)) as staged,
        tempfile.TemporaryDirectory(dir=staged.parent) as scratch,
    ):
        writer, outcome = PartWriter(Path(scratch)), model.outcome
        manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "written_by": diagnostat.__version__,
            "outcome": {
                "name": outcome.name,
                "event": outcome.event,
                "non_event": outcome.non_event,
            },
            "variables": [
                {"name": each.name, "levels": each.levels, "unit": each.unit, "range": span}
                for each, span in zip(model.variables, model.ranges.tolist(), strict=True)
            ],
            "recommended": model.recommended,
            "readable": model.readable,
            "prevalence": model.prevalence,
            "missing": model.marks.missing,
            "not_missing": model.marks.not_missing,
            "censored": model.marks.censored,
            "models": {
                name: {"part": writer.add(each), "threshold": model.thresholds[name]}
                for name, each in model.models.items()
            },
            "parts": writer.parts,
        }
        members = {_MANIFEST: _json(manifest), **writer.files}
        members[_CHECKSUMS] = _json(_checksums(members))
        with zipfile.ZipFile(staged, "w") as archive:
            for name, content in members.items():  # undated, so that one model gives one file
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def load_model(path: str | Path) -> DiagnosticModel:
    """Open a model.zip. One that is cut short, altered or from a newer release is refused."""
    path = Path(path)
    if not path.is_file():
        raise DataError(f"There is no file {str(path)!r}. Give the model.zip that a study wrote.")
    try:
        members = _unpack(path.read_bytes())
        manifest = json.loads(members[_MANIFEST])
        if manifest["format"] != FORMAT:
            raise ValueError("it is of another format")
        if manifest["format_version"] > FORMAT_VERSION:
            raise DataError(
                f"{str(path)!r} has format version {manifest['format_version']}, from a newer "
                f"diagnostat; this one reads up to {FORMAT_VERSION}. Upgrade diagnostat."
            )
        if json.loads(members.pop(_CHECKSUMS)) != _checksums(members):
            raise ValueError("its content has changed since it was saved")
        return _build(manifest, members)
    except DataError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise DataError(
            f"{str(path)!r} is damaged or is not a diagnostat model ({cause}). Copy it again, or "
            "rerun the study."
        ) from None


def _unpack(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"it unpacks to over {MOST_BYTES:,} bytes")
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def _build(manifest: dict[str, Any], members: dict[str, bytes]) -> DiagnosticModel:
    entries, outcome = manifest["variables"], manifest["outcome"]
    variables = tuple(
        Variable(each["name"], tuple(each["levels"]), each["unit"]) for each in entries
    )
    parts, models = PartReader(variables, members).read(manifest["parts"]), manifest["models"]
    if not {manifest["recommended"], manifest["readable"]} <= models.keys():
        raise ValueError("it lacks the model that it recommends")
    return DiagnosticModel(
        Outcome(outcome["name"], outcome["event"], outcome["non_event"]),
        variables,
        {name: parts[each["part"]] for name, each in models.items()},
        {name: float(each["threshold"]) for name, each in models.items()},
        manifest["recommended"],
        manifest["readable"],
        np.array([each["range"] for each in entries], dtype=float),
        manifest["prevalence"],
        Marks(tuple(manifest["missing"]), tuple(manifest["not_missing"]), manifest["censored"]),
    )


def _checksums(members: dict[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}


def _json(content: object) -> bytes:
    return json.dumps(content, allow_nan=False).encode()
