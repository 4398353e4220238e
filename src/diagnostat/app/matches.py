"""Answers that fit a table to a saved model, which hold for every analysis with that model."""

from typing import Any

from diagnostat.app.goals import GOALS
from diagnostat.app.runs import Run

_OF_THE_TABLE = {"rename", "recode", "missing", "convert", "valid"}


def carried_matches(run: Run, goal: str) -> list[dict[str, Any]]:
    """Those of the run's answers that another goal starts with."""
    if not all(name in GOALS and "model" in GOALS[name].inputs for name in (run.goal, goal)):
        return []
    return [each for each in run.answers if each["options"].keys() <= _OF_THE_TABLE]
