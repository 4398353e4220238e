"""Bring the manifest of an older model file up to the present format."""

import numpy as np
import pandas as pd

from diagnostat.fitted.limits import possible_range
from diagnostat.fitted.schema import Manifest, require_sound_answers
from diagnostat.tables.reading import open_table
from diagnostat.tables.stored_answers import lasting, supplied_columns


def migrated(manifest: Manifest) -> Manifest:
    for step in (_from_version_1, _from_version_2)[manifest["format_version"] - 1 :]:
        manifest = step(manifest)
    return manifest


def _from_version_2(old: Manifest) -> Manifest:
    """It filled a blank with one value, kept no whole column's conversion, and refused more."""
    numbers = [each["name"] for each in old["variables"] if not each["levels"]]
    columns = open_table(pd.DataFrame(0, index=[0], columns=numbers))
    require_sound_answers(old)
    return old | {
        "outcome": old["outcome"] | {"competing": [], "log": None},
        "variables": list(map(_with_wider_limits, old["variables"])),
        "answers": lasting(columns, {}, old["answers"]),
        "earlier_answers": [],
        "sources": [],
        "unit_unknown": supplied_columns(columns, old["answers"]),
        "development": old["development"] and _development_from_version_2(old["development"]),
        "parent": old["parent"] and old["parent"] | {"rows": None},
        "parts": [part | {"expected": None} if "fills" in part else part for part in old["parts"]],
    }


def _with_wider_limits(variable: Manifest) -> Manifest:
    centiles = np.array(variable["centiles"], dtype=float)
    least, most = variable["range"]
    low, high = possible_range(least, most, centiles, variable["name"])
    lowest, highest = variable["limits"]
    return variable | {"limits": [min(lowest, low), max(highest, high)]}


def _development_from_version_2(old: Manifest) -> Manifest:
    """Its sketch of the rows said something of each patient, so only their one hash is kept."""
    fingerprints = [
        {key: each[key] for key in ("columns", "digest")}
        | dict.fromkeys(("rows", "built_on"), each["distinct"])
        for each in old["fingerprints"]
    ]
    added: Manifest = {
        "events_by_horizon": None,
        "validations": [],
        "cautions": [],
        "risk_cuts": [],
    }
    return old | added | {"fingerprints": fingerprints}


def _from_version_1(old: Manifest) -> Manifest:
    """It knew each number's range and median, which stand in for the centiles."""
    medians = next(part["fills"] for part in old["parts"] if "fills" in part)
    variables = []
    for variable, median in zip(old["variables"], medians, strict=True):
        least, most = variable["range"]
        centiles = [least, least, median, median, median, most, most]
        limits = possible_range(least, most, np.array(centiles, dtype=float))
        variables.append(variable | {"centiles": centiles, "limits": limits})
    return old | {
        "outcome": old["outcome"] | {"classes": [], "ordered": False, "time": None, "horizons": []},
        "variables": variables,
        "answers": {key: old[key] for key in ("missing", "not_missing", "censored") if old[key]},
        "models": {
            name: {"part": each["part"], "cutoffs": {"threshold": each["threshold"]}}
            for name, each in old["models"].items()
        },
        "parts": list(map(_part_from_version_1, old["parts"])),
        "targets": {},
        "outcome_scale": None,
        "cautions": [],
        "development": None,
        "parent": None,
    }


def _part_from_version_1(part: Manifest) -> Manifest:
    if "terms" in part:
        part = part | {"terms": [[*term, False, None] for term in part["terms"]]}
    added: dict[str, Manifest] = {
        "forest": {"offset": None},
        "equation": {"root": None, "unit": None, "bands": []},
    }
    return part | added.get(part["kind"], {})
