"""A study's results as JSON. It holds summaries only, never a patient's row."""

from dataclasses import asdict

import pandas as pd

from diagnostat.equation.equation import Equation
from diagnostat.serving.export import to_json
from diagnostat.study.result import StudyResult


def results_json(result: StudyResult) -> str:
    gain, card = result.added_value, result.card
    cohort, scheme, size = result.cohort, result.scheme, result.sample_size
    compared = [each.to_dict() for each in result.comparisons]
    return to_json(
        {
            "family": result.family.name,
            "outcome": cohort.outcome.name,
            "log_outcome": cohort.outcome.log,
            "classes": cohort.outcome.classes,
            "horizons": cohort.outcome.horizons,
            "event": cohort.outcome.event,
            "competing": cohort.outcome.competing,
            "rows": result.rows,
            "events": result.events,
            "events_by_horizon": result.events_by_horizon,
            "patients": result.patients,
            "predictors": [variable.name for variable in cohort.variables],
            "selected": result.selected,
            "set_aside": cohort.set_aside,
            "recommended": result.recommended,
            "readable": result.final.readable,
            "default": result.final.default,
            "threshold": result.model.thresholds.get(result.recommended),
            "cutoffs": result.model.cutoffs[result.recommended],
            "prevalence": result.recipe.prevalence,
            "predicts": result.predicts,
            "better_than_logistic": result.better_than_logistic,
            "better_than_recommended": result.better_than_recommended,
            "validation": {
                "kind": scheme.kind,
                "folds": scheme.n_folds,
                "repeats": scheme.repeats,
                "inner_folds": result.final.inner_folds,
                "bootstraps": result.stability.n_refits,
                "optimism": result.optimism and result.optimism.n_samples,
                "seed": result.plan.seed,
            },
            "procedure": {
                **vars(result.procedure),
                "chosen_in_folds": dict(result.validation.chosen.most_common()),
                "folds_on_another_scale": result.validation.rescaled,
                "confusion": result.confusion,
                "zones": result.zones,
            },
            "models": {name: _model(result, name) for name in result.models},
            "resampling": {
                name: {
                    key: {**vars(arm.confusion), "held_out": arm.performance}
                    for key, arm in arms.items()
                }
                for name, arms in result.resampling.items()
            },
            "sample_size": size and {**asdict(size), "needed": size.needed},
            "by_size": result.by_size,
            "instability": result.stability.instability,
            "cohorts": {name: each.performance for name, each in result.cohorts.items()},
            "named_models": {name: each.to_dict() for name, each in result.compared.items()},
            "saved_models": result.saved_models,
            "mean_absolute_shap": {
                name: {cohort.variables[j].name: size for j, size in each.importance.items()}
                for name, each in result.shap.items()
            },
            "pooled_cohorts": result.pooled_cohorts,
            "pooled_centres": next(
                (s.pooled for s in result.strata if s.column == scheme.column), None
            ),
            "added_value": gain
            and {**gain.gains, "base": gain.performance, "likelihood_ratio": gain.test},
            "score_card": card
            and {
                "items": card.items,
                "totals": card.totals,
                "risks": result.family.response(card.scores),
                "groups": result.card_groups,
            },
            "importance": result.importance and result.importance.table.to_dict("index"),
            "compare": next(iter(compared), None),
            "compared": compared,
            "compared_in_cohorts": {
                name: [each.to_dict() for each in found.comparisons]
                for name, found in result.cohorts.items()
            },
            "subgroups": {each.column: each.strata for each in result.strata},
            "answers": result.cohort.answers,
            "notes": result.notes,
        }
    )


def _model(result: StudyResult, name: str) -> dict[str, object]:
    fitted, rule = result.final.fitted[name], result.final.rules[name]
    entry = {
        **vars(result.models[name]),
        "inner_log_loss": result.final.inner_losses[name],
        "threshold": rule.cutoffs.get("threshold"),
        "settings": fitted.settings,
    }
    if isinstance(rule.model, Equation):
        entry["terms"] = rule.model.n_terms
        entry["equation"] = rule.model.to_series().to_dict()
    if isinstance(rule.model, Equation) and not result.family.index_shape:
        entry["effects"] = {key: list(each.items()) for key, each in result.effects(name).items()}
        entry["odds_ratios"] = result.odds_ratios(name).to_dict("records")
    optional = {
        "weights": fitted.weights,
        "class_counts": fitted.class_counts,
        "path_stopped": fitted.path and fitted.path.stopped,
        "selection": result.selection.get(name, pd.Series()).to_dict(),
        "permutation_importance": result.permutation_importance.get(name, pd.DataFrame()).to_dict(
            "index"
        ),
    }
    return entry | {key: value for key, value in optional.items() if value}
