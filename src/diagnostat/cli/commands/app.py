"""`diagnostat app`: the whole job in a page on this computer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from diagnostat.cli.options import as_flags, quoted
from diagnostat.cli.terminal import shown
from diagnostat.messages import Note


def command(port: int, no_browser: bool) -> None:
    """Do everything in a page in your browser. Nothing leaves this computer."""
    import webbrowser

    from diagnostat.app.runs import Runs
    from diagnostat.app.server import serve

    runs = Runs()
    opening = Note("diagnostat is running at this address, until you close this or press Ctrl-C:")
    kept = Note("Your tables and results are kept in {folder}", folder=str(runs.folder))
    before, after = shown(opening), shown(kept)

    def announce(address: str) -> None:
        print(f"{before}\n\n    {address}\n\n{after}", flush=True)
        if not no_browser:
            webbrowser.open(address)

    serve(runs, port, command_line, announce)


def command_line(name: str, arguments: Sequence[Path], options: Mapping[str, object]) -> str:
    """The command that does what the library does with these keywords.

    >>> command_line("regress", [Path("a b.csv")], {"outcome": "ill", "per": {"age": 10}})
    'diagnostat regress "a b.csv" --outcome ill --per age=10'
    """
    paths = (quoted(path.as_posix()) for path in arguments)
    return " ".join(["diagnostat", name, *paths, as_flags(options)])
