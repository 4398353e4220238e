"""What every experiment is given."""

from dataclasses import dataclass
from pathlib import Path

from diagnostat.runtime.progress import Progress


@dataclass(frozen=True)
class PaperSettings:
    """The options of `reproduce`, checked."""

    file: Path | None
    quick: bool
    replicates: int | None
    resume_in: Path | None
    seed: int
    n_jobs: int
    progress: Progress
