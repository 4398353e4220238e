"""Which files of a folder we wrote, and in which run. A hidden file there keeps the record."""

import hashlib
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

LEDGER = ".diagnostat.json"
_MODEL, _VALIDATION = "model.zip", "validation.json"


@dataclass(frozen=True)
class WrittenRun:
    """Files that were written together: each one's name in the folder, and its SHA-256."""

    files: dict[str, str]

    @classmethod
    def of(cls, folder: Path, names: Collection[str]) -> "WrittenRun":
        return cls({name: _digest(folder / name) for name in names})

    def present(self, folder: Path) -> list[str]:
        return [name for name in self.files if (folder / name).is_file()]

    def unchanged(self, folder: Path) -> Iterator[str]:
        return (name for name in self.present(folder) if _digest(folder / name) == self.files[name])

    def in_leaving_order(self, folder: Path) -> list[str]:
        """What shows that the run is ours goes last: its first file that nobody has changed."""
        proof = next(self.unchanged(folder), None)
        return sorted(self.present(folder), key=lambda name: name == proof)


def read_runs(folder: Path) -> list[WrittenRun]:
    """The runs that still have a file in the folder."""
    try:
        stored = json.loads((folder / LEDGER).read_bytes())["runs"]
        runs = [
            WrittenRun({name: each[name] for name in each if _stays_inside(name)})
            for each in stored
        ]
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        return []  # without a record, every file is taken for the user's
    return [run for run in runs if run.present(folder)]


def write_runs(runs: Collection[WrittenRun], path: Path) -> None:
    path.write_text(json.dumps({"runs": [run.files for run in runs]}, indent=1), encoding="utf-8")


def sort_runs(folder: Path, names: Collection[str]) -> tuple[list[WrittenRun], list[WrittenRun]]:
    """The runs that must make way for new files of these names, and the runs that stay.

    A run with nothing left as we wrote it is in neither: its files have become the user's.
    """
    runs, wanted = read_runs(folder), {name.casefold() for name in names}
    if _MODEL in wanted and (folder / _MODEL).exists():
        wanted.add(_VALIDATION)  # beside a new model, it would pass for that model's
    in_the_way = [run for run in runs if wanted.intersection(map(str.casefold, run.files))]
    leaving = [run for run in in_the_way if any(run.unchanged(folder))]
    return leaving, [run for run in runs if run not in in_the_way]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # knows both kinds of slash
    return not path.anchor and ".." not in path.parts
