"""Bring the manifest of an older model file up to the present format."""

from typing import Any

import numpy as np

from diagnostat.fitted.limits import possible_range

Manifest = dict[str, Any]


def migrated(manifest: Manifest) -> Manifest:
    for step in (_from_version_1, _from_version_2)[manifest["format_version"] - 1 :]:
        manifest = step(manifest)
    return manifest


def _from_version_2(old: Manifest) -> Manifest:
    """It filled a blank with one value, whatever else was known of the patient."""
    parts = [part | {"expected": None} if "fills" in part else part for part in old["parts"]]
    return old | {"parts": parts}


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
