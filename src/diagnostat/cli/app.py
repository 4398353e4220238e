"""Find the commands, run one, and turn a user's mistake into one line and an exit code."""

import gc
import io
import logging
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import diagnostat
from diagnostat.cli import commands
from diagnostat.cli.terminal import flag
from diagnostat.errors import DataError
from diagnostat.messages import translate, visible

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
        app.command(module.name)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may not be able to show every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            code = build_app()(list(arguments) or ["--help"], "diagnostat", standalone_mode=False)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        return _fail(f"{message.rstrip('.')}. See --help.".replace("?.", "?"), BAD_INPUT)
    except DataError as error:
        return _fail(translate(error.message, spell=flag), BAD_INPUT)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        return _fail(
            f"{error.strerror or error}{where}. Check the path, its permissions and the free "
            "space, and close the file in other programs.",
            SYSTEM_FAILURE,
        )
    except MemoryError:
        return _fail("Out of memory. Use fewer --jobs or fewer columns.", SYSTEM_FAILURE)
    return code or 0


def main() -> None:
    logging.getLogger("diagnostat").addHandler(_StandardError())
    code = run(sys.argv[1:])
    gc.freeze()  # or Python spends its exit collecting the numerical libraries' objects
    sys.exit(code)


class _StandardError(logging.Handler):
    """Looks `sys.stderr` up for each message, since a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"Note: {visible(str(message))}", file=sys.stderr)


def _fail(message: str, code: int) -> int:
    print("Error:", visible(" ".join(message.splitlines())), file=sys.stderr)
    return code
