"""Find a plan's files again from their names and checksums alone.

A path, even a relative one, can spell a user's name or a project's, so study.toml holds none.
"""

import hashlib
import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from diagnostat.errors import DataError
from diagnostat.messages import Note

_LEVELS = 3  # how far above the plan, and how far below each of those folders, a file is sought
_MOST_FOLDERS = 2_000  # to list below any one of them


class Unfound(str):
    """The name of a file that a plan could not find. It matters only if no other is given."""

    namesake: Path | None = None  # a file of that name with other contents


def checksum(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_file(name: str, expected: str, plan_folder: Path) -> str:
    """The nearest file of this name and these contents, around the plan or the working folder."""
    unfound, seen = Unfound(name), set[Path]()
    above = [plan_folder, *plan_folder.parents][: _LEVELS + 1]
    for top in (*above[:2], Path.cwd(), *above[2:]):
        for folder in _folders_below(top):
            if folder not in seen and os.path.isfile(path := folder / name):
                seen.add(folder)
                with suppress(OSError):
                    if checksum(path) == expected:
                        return str(path)
                    unfound.namesake = unfound.namesake or path
    return unfound


def require_found(name: object, remedy: Note) -> None:
    if isinstance(name, Unfound) and name.namesake:
        raise DataError(
            "The plan was made from {name!r}, and {path!r} has other contents. To use it, or "
            "any other file, name it. {remedy}",
            name=str(name),
            path=str(name.namesake),
            remedy=remedy,
        )
    if isinstance(name, Unfound):
        raise DataError(
            "The plan was made from {name!r}, which is not near the plan or in the working "
            "folder. {remedy}",
            name=str(name),
            remedy=remedy,
        )


def _folders_below(top: Path) -> Iterator[Path]:
    """The nearest first, leaving out hidden ones."""
    waiting = deque([(top, 0)])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        yield folder
        if depth < _LEVELS:
            with suppress(OSError), os.scandir(folder) as entries:
                names = [each.name for each in entries if each.name[0] != "." and each.is_dir()]
                waiting += ((folder / name, depth + 1) for name in sorted(names))
