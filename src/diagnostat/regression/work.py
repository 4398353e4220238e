"""The threads of one regression, and its progress."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar

from diagnostat.runtime.progress import Progress, begin_stage
from diagnostat.runtime.threads import Map

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Work:
    run: Map = map
    progress: Progress | None = None

    def map(
        self, task: Callable[[Item], Result], items: Collection[Item], stage: str = ""
    ) -> list[Result]:
        """Progress is told of each result, if the stage has a name."""
        progress, results = self.progress if stage else None, []
        begin_stage(progress, stage)
        for result in self.run(task, items):
            results.append(result)
            if progress:
                progress(len(results), len(items))
        return results
