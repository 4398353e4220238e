"""A paper's claims, each with our figure and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from diagnostat.messages import Note
from diagnostat.runtime.output import staged_folder, write_csv
from diagnostat.text.brief import Printable, as_text
from diagnostat.text.language import Say, interval

AFFIRMED = Note("it holds")  # what a paper says of a claim that has no figure


@dataclass(frozen=True)
class Claim:
    statement: str
    paper: str
    ours: str
    holds: bool | None  # None if it cannot be checked

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return Note("not checkable")
        return Note("reproduced") if self.holds else Note("not reproduced")


@dataclass(frozen=True, repr=False, eq=False)
class Reproduction(Printable):
    title: str
    protocol: str  # what was run, and which choices are ours
    claims: tuple[Claim, ...]
    tables: dict[str, pd.DataFrame]  # by file name; `captions` says what each holds
    captions: dict[str, str]  # of the tables that are printed; the others are only saved
    titles: Mapping[str, str]  # the words to print for the tables' headings and labels
    notes: tuple[str, ...] = ()

    @property
    def verdicts(self) -> pd.DataFrame:
        rows = [(each.statement, each.paper, each.ours, each.verdict) for each in self.claims]
        return pd.DataFrame(rows, columns=["claim", "paper", "ours", "verdict"], dtype=object)

    def save(self, folder: str | Path, lang: str = "en") -> None:
        """Write summary.txt and claims.csv in that language, and a CSV file for each table."""
        claims = self.verdicts.map(Say(lang).note)
        with staged_folder(Path(folder)) as scratch:
            (scratch / "summary.txt").write_text(f"{as_text(self, lang)}\n", encoding="utf-8")
            for name, table in {"claims": claims, **self.tables}.items():
                write_csv(table, scratch / f"{name}.csv")


def change(points: float, margin: float) -> str:
    """A difference and its 95% interval, from half that interval's width."""
    return interval(points, points - margin, points + margin, "coarse", signed=True)
