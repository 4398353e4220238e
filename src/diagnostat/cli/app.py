"""Find the commands, run one, and turn a user's mistake into one line and an exit code."""

import _thread
import gc
import io
import logging
import pkgutil
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import diagnostat
from diagnostat.cli import commands
from diagnostat.cli.parsing import with_options
from diagnostat.cli.terminal import language, print_notes, print_questions, shown
from diagnostat.cli.usage import asked_language, mistake
from diagnostat.errors import DataError
from diagnostat.messages import Note
from diagnostat.options.declared import options_of
from diagnostat.runtime.garbage import collect_seldom
from diagnostat.runtime.interrupts import STOPS

BAD_INPUT, SYSTEM_FAILURE = 2, 1


def _show_version(asked: bool) -> None:
    if asked:
        print(f"diagnostat {diagnostat.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Readable diagnostic models from a table of patients, honestly validated."""


def build_app() -> typer.Typer:
    # A rich traceback would print local variables, which hold patients' data.
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"{commands.__name__}.{module.name}").command
        name = module.name.replace("_", "-")
        app.command(name)(with_options(command, options_of(name)))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file gets UTF-8, whatever the locale
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    before = language.set(asked_language(arguments))
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            code = build_app()(list(arguments) or ["--help"], "diagnostat", standalone_mode=False)
    except typer.TyperException as error:
        return _fail(mistake(arguments, error), BAD_INPUT)
    except DataError as error:
        if not error.questions:
            return _fail(error.message, BAD_INPUT)
        print_questions(error.questions, stderr=True)
        return BAD_INPUT
    except OSError as error:
        advice = Note(
            "{cause}. Check the path, its permissions and the free space, and close the file in "
            "other programs.",
            cause=f"{error.strerror or error}" + (f": {error.filename}" if error.filename else ""),
        )
        return _fail(advice, SYSTEM_FAILURE)
    except MemoryError:
        return _fail(Note("Out of memory. Use fewer `n_jobs` or fewer columns."), SYSTEM_FAILURE)
    finally:
        language.reset(before)
    return code or 0


def main() -> None:
    logging.getLogger("diagnostat").addHandler(_StandardError())
    stop = _Stop()
    collect_seldom()
    try:
        code = run(sys.argv[1:])
    except BaseException:  # a library may turn an interruption into an error of its own
        if not stop.number:
            raise
    finally:
        for number in STOPS:  # nothing is left to clean up
            signal.signal(number, signal.SIG_DFL)
    gc.freeze()  # or Python spends its exit collecting the numerical libraries' objects
    sys.exit(128 + stop.number if stop.number else code)


class _Stop:
    """Makes Ctrl-C and SIGTERM unwind the command, so that it removes what it had begun."""

    def __init__(self) -> None:
        self.number = 0
        sys.unraisablehook = self._raise_again
        for number in STOPS:
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._raise)

    def _raise(self, number: int, frame: object) -> None:
        self.number = number
        raise KeyboardInterrupt

    def _raise_again(self, lost: "sys.UnraisableHookArgs") -> None:
        """Python prints and drops what is raised in a callback from C, as LLVM makes many."""
        if not self.number:
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main, [self.number]).start()


class _StandardError(logging.Handler):
    """Looks `sys.stderr` up for each message, since a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        print(shown(record.getMessage() if record.args else record.msg), file=sys.stderr)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    said = next(iter(getattr(message, "args", ())), None)
    print_notes([said if isinstance(said, Note) else str(message)], stderr=True)


def _fail(message: str, code: int) -> int:
    print(shown(Note("Error: {message}", message=message), newline=" "), file=sys.stderr)
    return code
