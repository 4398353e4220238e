"""What the tests of regressions under a design share."""

import json
import re
from pathlib import Path

from diagnostat.report.analyses.regression import regression_report
from diagnostat.text.language import Say
from diagnostat.text.terminal import to_text

DATA = Path(__file__).parent / "data"
R = json.loads((DATA / "designs.json").read_text())
# survey.csv serves every design, so a test of one says that the others' columns play no part.
IDLE = {"accept": ["stratum", "wt", "entry", "time"]}


def report_text(result, lang="en"):
    parts = regression_report(result, Say(lang)).parts
    return " ".join(" ".join(to_text(p.blocks) for p in parts if p.name != "references").split())


def english_in_chinese_report(result):
    return re.findall(r"\b(?:the|of|per|and|was|with|test)\b", report_text(result, "zh"))
