"""Progress bars and tables for the terminal. Users' text is never read as markup."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn
from rich.table import Table

from diagnostat.messages import translate, visible


def flag(keyword: str) -> str:
    """An option as the command line spells it."""
    return "--" + {"n_jobs": "jobs", "random_state": "seed"}.get(keyword, keyword).replace("_", "-")


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 10_000  # a file or a pipe has no edge to wrap at
    return made


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a callback taking (steps done, steps in all). Silent unless stderr is a terminal."""
    screen = console(stderr=True)
    count = TaskProgressColumn("{task.completed:,}/{task.total:,}")  # blank without a total
    columns = (label, BarColumn(), count, TimeElapsedColumn())
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_lines(lines: Iterable[str]) -> None:
    screen = console()
    for line in lines:
        screen.print(visible(line))


def print_notes(notes: Iterable[str]) -> None:
    print_lines(f"Note: {translate(note, spell=flag)}" for note in notes)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,)
) -> None:
    """Columns are set to the right, as numbers are, except those at the positions in `left`."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for at, title in enumerate(header):
        table.add_column(visible(title), justify="left" if at in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(visible, row))
    console().print(table)
