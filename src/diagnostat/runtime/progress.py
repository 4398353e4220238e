"""How far a long analysis has got, and the means to stop it."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[int, int], None]  # called with (steps done, steps in all)


class Cancelled(Exception):
    """The analysis was stopped through its `Tracker`."""


@dataclass
class Tracker:
    """A `progress` callback that also learns each stage, and can stop the analysis.

    `on_change` is called with the tracker. After `cancel`, from any thread, the analysis raises
    `Cancelled` at its next step.
    """

    on_change: Callable[["Tracker"], None] = lambda tracker: None
    stage: str = ""
    fraction: float | None = None  # of this stage; None while that is unknown
    cancelled: bool = False

    def __call__(self, done: int, total: int) -> None:
        self._change(self.stage, done / total if total else None)

    def begin(self, stage: str) -> None:
        self._change(stage, None)

    def cancel(self) -> None:
        self.cancelled = True

    def _change(self, stage: str, fraction: float | None) -> None:
        if self.cancelled:
            raise Cancelled
        self.stage, self.fraction = stage, fraction
        self.on_change(self)


def begin_stage(progress: Progress | None, stage: str) -> None:
    """Name the stage that starts now, with a `Note`. A plain callback is told only of steps."""
    if isinstance(progress, Tracker):
        progress.begin(stage)
