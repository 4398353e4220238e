"""Progress bars and tables for the terminal. Users' text is never read as markup."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from diagnostat.cli.options import as_flags, flag
from diagnostat.errors import Question
from diagnostat.messages import Note, translate, visible
from diagnostat.runtime.progress import Tracker

language: ContextVar[str] = ContextVar("language", default="en")  # the command's --lang


def console(stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 10_000  # a file or a pipe has no edge to wrap at
    return made


def shown(text: object, newline: str = "\n") -> str:
    """A `Note` in the command's language, with options as flags; any text made safe to print."""
    return visible(str(translate(text, language.get(), flag)).replace("\n", newline))


@contextmanager
def progress_bar(label: str) -> Iterator[Tracker]:
    """Yield a `Tracker`, whose stage replaces the label. Silent unless stderr is a terminal."""
    screen, lang = console(stderr=True), language.get()
    if not screen.is_terminal:
        yield Tracker()
        return
    title = TextColumn("{task.description}", markup=False)
    columns = (title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=screen, transient=True) as bar:
        task = bar.add_task(shown(label), total=None)

        def show(tracker: Tracker) -> None:
            stage = visible(translate(tracker.stage or label, lang))
            bar.tasks[0].total = None if tracker.fraction is None else 1  # None pulses
            bar.tasks[0].finished_time = None  # the clock runs on after a stage has ended
            bar.update(task, description=stage, completed=tracker.fraction or 0)

        yield Tracker(show)


def print_lines(lines: Iterable[str], stderr: bool = False) -> None:
    screen = console(stderr)
    for line in lines:
        screen.print(shown(line))


def print_notes(notes: Iterable[str], stderr: bool = False) -> None:
    print_lines((Note("Note: {note}", note=note) for note in notes), stderr)


def print_questions(questions: Sequence[Question], stderr: bool = False) -> None:
    """Each question's evidence, then each choice above the options to paste for it."""
    screen = console(stderr)
    opening = Note(
        "Please answer {count} question{count:plural} first. Run the command again, adding the "
        "options of one choice for each.",
        count=len(questions),
    )
    screen.print(shown(opening))
    for number, question in enumerate(questions, 1):
        screen.print(f"\n{number}. {shown(question.message)}")
        for choice in question.choices:
            screen.print(f"   - {shown(choice.label)}")
            if choice.options:  # never wrapped, so that it can be copied
                screen.print(f"       {visible(as_flags(choice.options))}", soft_wrap=True)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Collection[int] = (0,)
) -> None:
    """Columns are set to the right, as numbers are, except those at the positions in `left`."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for at, title in enumerate(header):
        table.add_column(shown(title), justify="left" if at in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(shown, row))
    console().print(table)
