"""Run one case through its checks, and describe whatever fails."""

import traceback
from pathlib import Path
from typing import NamedTuple

from audit.checks import (
    clean_file,
    differences,
    exposure,
    figures,
    files,
    later,
    manuscript,
    markers,
    papers,
    privacy,
    reruns,
)
from audit.diagnostic_accuracy import MarkersRun
from audit.risk_factor import RiskFactorRun
from audit.run import Run


class Audit(NamedTuple):
    case: type
    always: list
    probes: dict[str, list]


_WORD = files.word_has_the_pages_tables_and_verdict
_PAPER_PROBES = {
    "clean": [clean_file.a_clean_file_gives_the_same],
    "order": [clean_file.reordered_rows_give_the_same],
    "files": [_WORD],
}
AUDITS = {
    "study": Audit(
        Run,
        [*figures.CHECKS, *differences.CHECKS, *manuscript.CHECKS, *papers.CHECKS, *privacy.CHECKS],
        {
            "plan": [reruns.the_plan_repeats_the_study],
            "files": [_WORD, files.the_calculator_gives_predicts_risks],
            "order": [reruns.row_order_does_not_matter],
            "unseen": [
                reruns.a_cohort_is_unseen_by_the_model,
                reruns.a_fold_is_unseen_by_its_model,
            ],
            "later": [
                later.validate_gives_a_cohorts_figures,
                later.an_updated_model_fits_the_file_that_updated_it,
            ],
        },
    ),
    "regress": Audit(
        RiskFactorRun, [*exposure.CHECKS, privacy.planted_text_is_not_shared], _PAPER_PROBES
    ),
    "markers": Audit(
        MarkersRun, [*markers.CHECKS, privacy.planted_text_is_not_shared], _PAPER_PROBES
    ),
}


class Finding(NamedTuple):
    seed: int
    options: str
    faults: dict[str, str]  # by check

    def __str__(self):
        lines = (f"  {check}: {fault}" for check, fault in self.faults.items())
        return "\n".join([f"Seed {self.seed}: {self.options}", *lines])


def audit(command, seed, root, browser):
    """`browser` is called for Chromium if the case needs it."""
    case, always, probes = AUDITS[command]
    run = case(seed, root)
    run.browser = browser
    faults = _faults(run, [case.start]) or _faults(run, [*always, *probes[run.case["probe"]]])
    shown = {
        option: ",".join(run.keywords.get("models", [label])) if option == "models" else label
        for option, label in run.case.items()
        if option in ("family", "models", "probe")
        or label != next(iter(case.cases.options[option]))
    }
    return Finding(seed, "; ".join(f"{key}={label}" for key, label in shown.items()), faults)


def _faults(run, checks):
    found = {}
    for check in checks:
        try:
            check(run)
        except AssertionError as error:
            found[check.__name__] = str(error)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            found[check.__name__] = f"{error!r} at {Path(place.filename).name}:{place.lineno}"
    return found
