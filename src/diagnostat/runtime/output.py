"""Write results so that no file is ever lost, no two runs mix, and text stays text."""

import logging
import os
import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from filelock import FileLock, Timeout

from diagnostat.errors import DataError, listing
from diagnostat.messages import Note
from diagnostat.runtime.interrupts import uninterrupted, unwinding_on_sigterm
from diagnostat.runtime.ledger import LEDGER, WrittenRun, sort_runs, write_runs
from diagnostat.runtime.scanners import patiently

if TYPE_CHECKING:
    import pandas as pd

Location = str | os.PathLike[str]
EARLIER = "earlier_runs"
LOCK = ".diagnostat.in_use"  # it stays, and means nothing unless a live process holds it
_SCRATCH = ".diagnostat-writing-"
_LOCK_SECONDS = 60
# What a spreadsheet would run as a formula. Signed numbers and bare signs (a "++" grade) are safe.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-](?![+-]*$|[\d.,]+(?:[eE][+-]?\d+)?$))")
_log = logging.getLogger(__name__)


def require_writable_folder(folder: Path) -> None:
    """Refuse, before any long work, a folder that results could not be written to."""
    with uninterrupted():
        _new_scratch(folder).rmdir()


def require_apart(sources: Iterable[Location | None], targets: Iterable[Path | None]) -> None:
    """Refuse, before any long work, a target that is an input or another file of the user's."""
    inputs = [source for source in sources if source is not None and os.path.exists(source)]
    taken = [target for target in targets if target is not None and os.path.lexists(target)]
    for target in taken:
        if target.exists() and any(map(target.samefile, inputs)):
            raise DataError("{path!r} is the input file. Choose another `out`.", path=str(target))
    for folder in dict.fromkeys(target.parent for target in taken):
        names = [target.name for target in taken if target.parent == folder]
        if clashes := _not_ours(folder, names, sort_runs(folder, names)[0]):
            raise DataError(
                "Writing would replace {paths}, which diagnostat did not write or which has been "
                "changed since. Move it, or choose another `out`.",
                paths=listing(folder / name for name in clashes),
            )


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` together, once all are written.

    An earlier run that has a file of the same name moves, whole, to a dated folder in
    `earlier_runs`. No other file is touched. If the user's own file is in the way, or one is open
    in another program, the results go to a new subfolder, which a `DataError` names.
    """
    if any(part.startswith(_SCRATCH) for part in folder.parts):  # part of a larger run
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
        return
    with unwinding_on_sigterm(), ExitStack() as stack:
        with uninterrupted():
            scratch = _new_scratch(folder)
            stack.callback(_remove, scratch)
            stack.enter_context(FileLock(scratch / "in_use"))
            (scratch / "new").mkdir()
        _remove_abandoned(folder.absolute(), scratch)
        yield scratch / "new"
        with uninterrupted(), stack.pop_all():
            folder.mkdir(parents=True, exist_ok=True)
            _publish(scratch, folder)


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, as in `staged_folder`. Files beside it go too."""
    require_apart([], [path])
    with staged_folder(path.parent) as folder:
        yield folder / path.name


def write_csv(table: "pd.DataFrame", path: Path | TextIO) -> None:
    """Write UTF-8 CSV for a spreadsheet. Text that it would run gets a leading apostrophe.

    A file that is not plain ASCII gets a byte order mark, without which Excel garbles it.
    """
    inert, is_ascii = table.rename(columns=_as_text), "".join(map(str, table.columns)).isascii()
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            column = table.iloc[:, position]
            texts = [cell for cell in column.unique().tolist() if isinstance(cell, str)]
            is_ascii = is_ascii and "".join(texts).isascii()
            if risky := list(filter(_FORMULA.match, texts)):
                cells = column.astype(object)
                inert.isetitem(position, cells.mask(cells.isin(risky), cells.map(_as_text)))
    encoding = "utf-8" if is_ascii else "utf-8-sig"
    inert.to_csv(path, index=False, lineterminator="\n", encoding=encoding)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _new_scratch(folder: Path) -> Path:
    """Not `mkdtemp`: on Windows it retries a forbidden folder, and its files stay private."""
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise DataError(
            "{path!r} is a file, not a folder. Choose another `out`.", path=str(nearest)
        )
    scratch = nearest / (_SCRATCH + secrets.token_hex(4))
    try:
        scratch.mkdir()
    except OSError:
        raise DataError(
            "The folder {path!r} is not writable. Choose another `out`.", path=str(nearest)
        ) from None
    return scratch


def _remove(scratch: Path) -> None:
    with uninterrupted():
        shutil.rmtree(scratch, ignore_errors=True)


def _remove_abandoned(folder: Path, own: Path) -> None:
    """What a power cut or SIGKILL left behind. A live run locks its folder before filling it.

    A run that began before `folder` existed had its scratch folder further up.
    """
    for new in [x for place in (folder, *folder.parents) for x in place.glob(_SCRATCH + "*/new")]:
        if new.parent != own:
            with suppress(OSError):
                with FileLock(new.parent / "in_use", blocking=False):
                    shutil.rmtree(new)
                _remove(new.parent)


def _not_ours(folder: Path, names: Collection[str], leaving: list[WrittenRun]) -> list[str]:
    freed = {name.casefold() for run in leaving for name in run.present(folder)}
    return [n for n in names if os.path.lexists(folder / n) and n.casefold() not in freed]


def _publish(scratch: Path, folder: Path) -> None:
    new = scratch / "new"
    try:
        # The system frees this lock when its holder dies. The mode lets colleagues take it too.
        with FileLock(folder / LOCK, timeout=_LOCK_SECONDS, mode=0o666):
            _swap_in(scratch, folder)
    except OSError as error:
        kept = _unused(folder / time.strftime("new_run_%Y-%m-%d_%H%M%S"))
        shutil.copytree(new, kept)  # Windows moves no folder that has a file open
        if isinstance(error, Timeout):
            raise DataError(
                "The results are complete, but were saved in {kept!r}, because another run is "
                "still writing to that folder. Nothing else was changed.",
                kept=str(kept),
            ) from error
        raise DataError(
            "The results are complete, but were saved in {kept!r}, because {path!r} is your own "
            "file or is open in another program. Nothing else was changed.",
            kept=str(kept),
            path=str(error.filename or folder),
        ) from error


def _swap_in(scratch: Path, folder: Path) -> None:
    new = scratch / "new"
    names = sorted(path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file())
    leaving, staying = sort_runs(folder, names)
    places = {name: name for name in names}
    for name in _not_ours(folder, names, leaving):
        if "/" not in name:
            raise FileExistsError(0, "", str(folder / name))
        places[name] = _unused(folder / name).relative_to(folder).as_posix()  # only a figure
    run = WrittenRun(
        {places[name]: digest for name, digest in WrittenRun.of(new, names).files.items()}
    )
    if not names or (leaving == [run] and len(list(run.unchanged(folder))) == len(names)):
        return  # the same results are there already
    old = [name for each in leaving for name in each.in_leaving_order(folder)]
    written = min((os.path.getmtime(folder / name) for name in old), default=None)
    archive = _unused(folder / EARLIER / time.strftime("%Y-%m-%d_%H%M%S", time.localtime(written)))
    # Wherever a kill stops this, no files of two runs are side by side, and the ledger knows all.
    with ExitStack() as undo:
        for name in old:
            _move(folder / name, archive / name, undo)
        _replace_ledger([*staying, run], folder / LEDGER, scratch, undo)
        for name, place in places.items():
            _move(new / name, folder / place, undo)
        undo.pop_all()
    for emptied in {(folder / name).parent for name in old} - {folder}:
        with suppress(OSError):
            emptied.rmdir()
    if old:
        _log.warning(Note("The earlier results were moved to {path}.", path=str(archive)))


def _replace_ledger(runs: list[WrittenRun], ledger: Path, scratch: Path, undo: ExitStack) -> None:
    """In one step, since without a ledger every file would be taken for the user's."""
    write_runs(runs, scratch / "ledger")
    if ledger.exists():
        undo.callback(patiently, os.replace, shutil.copyfile(ledger, scratch / LEDGER), ledger)
    _move(scratch / "ledger", ledger, undo)


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    for parent in reversed([each for each in target.parents if not each.exists()]):
        parent.mkdir()
        undo.callback(parent.rmdir)
    undo.callback(_move_back, source, target)
    patiently(os.replace, source, target)


def _move_back(source: Path, target: Path) -> None:
    if not os.path.lexists(source):
        patiently(os.replace, target, source)


def _unused(path: Path) -> Path:
    others = (path.with_stem(f"{path.stem}_{number}") for number in count(2))
    return next(p for p in others if not os.path.lexists(p)) if os.path.lexists(path) else path
