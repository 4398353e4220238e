"""The way in: an experiment by its name."""

from importlib import import_module
from pathlib import Path

from diagnostat.errors import DataError, require_choice
from diagnostat.messages import Note
from diagnostat.options.checking import checked
from diagnostat.papers.result import Reproduction
from diagnostat.papers.settings import PaperSettings
from diagnostat.runtime.progress import Progress, begin_stage
from diagnostat.runtime.threads import thread_count

_MODULES = {
    "simulation": "simulation.experiment",
    "arrhythmia": "arrhythmia",
    "midges": "midges",
    "imbalance": "imbalance",
    "importance": "importance",
    "explanation": "explanation",
}


@checked("reproduce")
def reproduce(
    name: str,
    file: str | Path | None = None,
    *,
    quick: bool = False,
    replicates: int | None = None,
    resume_in: str | Path | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Run a source paper's experiment, and judge its claims by our figures.

    Parameters
    ----------
    name : "simulation", "arrhythmia", "midges", "imbalance", "importance" or "explanation".
    file : for "arrhythmia", UCI's `arrhythmia.data`.
    quick : a small run of "simulation", "arrhythmia" or "imbalance". The others are always quick.
    replicates : for "simulation", how many of each design and size; the paper has 100.
    resume_in : for "simulation", a folder that keeps each finished replicate for later runs.
    seed, n_jobs : results depend on the seed alone.
    progress : called with (steps done, steps in all).

    Examples
    --------
    >>> claim = reproduce("midges").claims[0]
    >>> claim.statement, claim.holds
    ('The 15 logistic probabilities', True)
    """
    require_choice(Note("experiment"), name, _MODULES)
    if name == "arrhythmia" and file is None:
        raise DataError(
            "This experiment needs the file arrhythmia.data, from the Arrhythmia data set of the "
            "UCI Machine Learning Repository. Give its path after the name."
        )
    if name != "arrhythmia" and file is not None:
        raise DataError(
            "The experiment {name!r} brings its own data. Leave out the file.", name=name
        )
    if replicates is not None:
        if name != "simulation":
            raise DataError("Only the simulation has replicates. Leave out `replicates`.")
        if quick:
            raise DataError("`quick` and `replicates` both set the replicates. Give only one.")
    settings = PaperSettings(
        file=None if file is None else Path(file),
        quick=quick,
        replicates=replicates,
        resume_in=None if resume_in is None else Path(resume_in),
        seed=int(seed),
        n_jobs=thread_count(n_jobs),
        progress=progress or (lambda *_: None),
    )
    begin_stage(progress, Note("Running the experiment"))
    return import_module(f"diagnostat.papers.{_MODULES[name]}").run(settings)
