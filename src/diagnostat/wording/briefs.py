"""Each kind of result's wording. It is loaded on first use, like the result's own package."""

from pkgutil import resolve_name

from diagnostat.text.brief import Brief, Printable
from diagnostat.text.language import Say
from diagnostat.wording.relabelled import relabelled

_BRIEFS = {
    "StudyResult": "study.verdict:study_brief",
    "ExternalValidation": "validation:validation_brief",
    "ModelUpdate": "update:update_brief",
    "Regression": "regression.summary:regression_brief",
    "Importance": "importance:importance_brief",
    "Markers": "markers:markers_brief",
    "ResampledTable": "resampling:resampling_brief",
    "SurvivalSampleSize": "planning:survival_brief",
    "SampleSizes": "planning:planning_brief",
    "Reproduction": "papers:reproduction_brief",
}


def brief_of(result: Printable, say: Say) -> Brief:
    name = next(each.__name__ for each in type(result).__mro__ if each.__name__ in _BRIEFS)
    return resolve_name(f"diagnostat.wording.{_BRIEFS[name]}")(relabelled(result), say)
