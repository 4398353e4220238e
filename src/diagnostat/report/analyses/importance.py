"""The report of a relative importance analysis, and the files beside it."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from diagnostat.importance import Importance
from diagnostat.importance.settings import AVERAGED
from diagnostat.messages import Note
from diagnostat.report.figures import importance as figures
from diagnostat.report.labels_sheet import sheet_file
from diagnostat.report.manuscript import Report, cite, compose, refer
from diagnostat.report.parts import patients
from diagnostat.report.voice import report_voice
from diagnostat.report.writing import write_report
from diagnostat.runtime.output import staged_folder, write_csv
from diagnostat.tables.characteristics import Characteristics, by_outcome
from diagnostat.text import numbers
from diagnostat.text.blocks import Block, Figure, Heading, Paragraph, TableBlock
from diagnostat.text.brief import as_text
from diagnostat.text.language import Say, interval
from diagnostat.wording import importance as summary
from diagnostat.wording.relabelled import relabelled

_FIGURES = ("shares", "conditional", "complete")
_TABLES = (*_FIGURES, "subsets", "differences")
_MOST_IN_PAIRS, _MOST_IN_PRINTED_PAIRS = 200, 6
_AVERAGED = Note(
    "The importance of a variable was its gain in fit, averaged over every order in which the "
    "variables could enter the model. This is the LMG share, and equals the Shapley value, general "
    "dominance, and the independent part of hierarchical partitioning {sources}.",
    sources=cite("groemping2007", "budescu1993"),
)
_DEFINITIONS = {
    "dominance": Note(
        "Gains were also compared at each model size (conditional dominance) and in every "
        "sub-model (complete dominance) {sources}.",
        sources=cite("azen2003"),
    ),
    "hierarchical": Note("The joint part is a variable's fit alone, less its independent part."),
    "pmvd": Note(
        "Importance was measured by the proportional marginal variance decomposition (PMVD), a "
        "weighted mean of a variable's gain in fit over all orders of entry {sources}.",
        sources=cite("groemping2007"),
    ),
    "criticality": Note(
        "Importance was measured by criticality: the proportion of bootstrap samples in which a "
        "variable belonged to the best subset."
    ),
    "relative_weights": Note(
        "Importance was measured by relative weights {sources}.", sources=cite("johnson2000")
    ),
}


def write_importance(
    result: Importance, out: str | Path, lang: str = "en", *, style: str = "colour"
) -> None:
    """Write report.html, report.docx, their figures, and the tables as CSV.

    The names of the other files start with the method's, so that a folder can hold several
    methods. The report is that of the latest.

    >>> import tempfile, diagnostat
    >>> result = diagnostat.relative_importance([[1, 0], [2, 1], [3, 0], [5, 1], [4, 2]], range(5))
    >>> with tempfile.TemporaryDirectory() as out:
    ...     write_importance(result, out)
    ...     Path(out, "report.docx").exists()
    True
    """
    report = importance_report(relabelled(result), report_voice(lang))
    with staged_folder(Path(out)) as own, staged_folder(Path(out)) as latest:
        sheet = sheet_file(result.cohort, out, lang) if result.cohort else {}
        write_report(report, latest, sheet, style=style)
        for path in latest.glob("figures/*"):
            if path.stem in _FIGURES and path.suffix in (".png", ".svg"):
                shutil.copy(path, own / f"{result.method}_{path.name}")
        for name, table in _tables(result).items():
            write_csv(table.reset_index(allow_duplicates=True), own / f"{result.method}_{name}.csv")
        names = ", ".join(sorted(path.name for path in own.iterdir()))
        listed = report.say("Files of this analysis: {names}", names=names)
        text = f"{as_text(result, lang)}\n\n{listed}\n"
        (own / f"{result.method}_summary.txt").write_text(text, encoding="utf-8")


def importance_files(method: str) -> list[str]:
    """Every top-level file that `write_importance` may write."""
    pictures = (f"{name}.{suffix}" for name in _FIGURES for suffix in ("png", "svg"))
    own = ("summary.txt", *(f"{name}.csv" for name in _TABLES), *pictures)
    return ["report.html", "report.docx", *(f"{method}_{name}" for name in own)]


def _tables(result: Importance) -> dict[str, pd.DataFrame]:
    tables = {"shares": result.table}
    if result.method == "dominance" and result.conditional is not None:
        tables["conditional"] = result.conditional
    if result.complete is not None:
        tables["complete"] = result.complete
    if (best := result.best_subsets) is not None:
        names = best["subset"].map(lambda subset: " + ".join(map(str, subset)) or "(none)")
        tables["subsets"] = best.assign(subset=names).set_index("subset")
    if result.samples is not None and len(result.shares) <= _MOST_IN_PAIRS:
        tables["differences"] = result.differences().set_index("larger")
    return tables


def importance_report(result: Importance, say: Say) -> Report:
    described = _described(result)
    return compose(
        summary.importance_brief(result, say).title,
        say,
        verdict=summary.verdict(result, say),
        methods=_methods(result, described, say),
        results=_results(result, described, say),
        supplement=_supplement(result, say),
    )


def shares_figure(result: Importance, say: Say, name: str = "shares") -> Figure:
    caption = say("Relative importance of each variable.")
    draw = partial(figures.draw_shares, result, say=say)
    return Figure(name, caption, draw, figures.shares_size(result))


def _described(result: Importance) -> Characteristics | None:
    """Table 1, of the covariates and the most important variables. It would ignore weights."""
    if (cohort := result.cohort) is None or result.weighted:
        return None
    ranked = (name for player in result.table.index for name in result.groups.get(player, [player]))
    wanted = [*result.covariates, *ranked][: patients.MOST_VARIABLES]
    chosen = [j for j, variable in enumerate(cohort.variables) if variable.name in wanted]
    variables, tests = [cohort.variables[j] for j in chosen], cohort.patients is None
    return by_outcome(variables, cohort.values[:, chosen], cohort.outcome, cohort.y, tests)


def _methods(result: Importance, described: Characteristics | None, say: Say) -> Iterator[Block]:
    data = [say("The outcome was {name}.", name=result.outcome)]
    if result.n_rows is None:
        data.append(say("The analysis was based on a correlation matrix."))
    data += result.cohort.decisions if result.cohort else ()
    if result.imputed:
        data.append(say("Missing values were replaced by the median or the commonest level."))
    elif result.dropped_rows:
        data.append(say("Only patients with complete data were analysed."))
    if result.weighted:
        data.append(say("Patients were weighted."))
    if described:
        data.append(patients.characteristics_methods(described, say))
    yield Paragraph(say.sentences(data))
    yield Paragraph(say.sentences(_model(result, say)))
    averaged = result.method in AVERAGED
    simple = (
        ""
        if averaged
        else say("Importance was measured by: {method}.", method=summary.TITLES[result.method])
    )
    definition = [_AVERAGED if averaged else "", _DEFINITIONS.get(result.method, simple)]
    yield Paragraph(say.sentences([*definition, *summary.computation(result, say)]))


def _model(result: Importance, say: Say) -> Iterator[str]:
    yield say(
        "We fitted {model} models, and measured their fit by {measure}. Numeric variables entered "
        "as straight lines, and each categorical variable as a whole.",
        model=say("logistic regression") if result.binary else say("linear regression"),
        measure=summary.measure(result),
    )
    if result.covariates:
        yield say("Every model was adjusted for {names}.", names=say.listing(result.covariates, 60))
    if result.groups:
        yield say("Related variables entered together as groups ({table}).", table=refer("groups"))
    if result.held_out:
        yield say(
            "All models had one ridge penalty, chosen so that the fit of the full model equalled "
            "its cross-validated fit."
        )
    elif result.ridge:
        yield say(
            "All models had a ridge penalty of {value}.", value=numbers.quantity(result.ridge)
        )


def _results(result: Importance, described: Characteristics | None, say: Say) -> Iterator[Block]:
    if cohort := result.cohort:
        flow = cohort.flow
        said = say(
            "Of {read:,} records, {n:,} were analysed ({figure}).",
            read=flow.read, n=len(cohort.y), figure=refer("flow"),
        )  # fmt: skip
        owners = ""
        if cohort.patients is not None:
            owners = say("They came from {n:,} patients.", n=len(set(cohort.patients)))
        shown = described and say("{table} describes them.", table=refer("characteristics"))
        yield Paragraph(say.sentences([said, owners, shown or ""]))
        analysed = {say("Analysed"): cohort.y}
        yield patients.flow_figure(flow.read, flow.left_out, analysed, cohort.outcome, say)
    if described:
        caption = say("Characteristics of the patients")
        yield patients.characteristics_table(described, caption, say, over=result.outcome)
    where = say(
        "{table} and {figure} give each variable's importance.",
        table=refer("importance"),
        figure=refer("shares"),
    )
    yield Paragraph(
        say.sentences([summary.total(result, say), *summary.ranking(result, say), where])
    )
    yield summary.shares_table(result, say)
    yield shares_figure(result, say)
    if result.method == "dominance" and result.conditional is not None:
        caption = say(
            "Conditional dominance. A variable whose line lies wholly above another's adds more "
            "at every model size."
        )
        draw = partial(figures.draw_conditional_dominance, result, say=say)
        yield Figure("conditional", caption, draw, figures.CONDITIONAL_SIZE)


def _supplement(result: Importance, say: Say) -> Iterator[Block]:
    if result.groups:
        rows = [[str(label), say.listing(names, 60)] for label, names in result.groups.items()]
        header = [say("Group"), say("Variables")]
        yield TableBlock(say("Groups of variables"), header, rows, text_columns=2, name="groups")
    if result.samples is not None and len(result.shares) > 1:
        difference = say(
            "{title} ({level:g}% CI)", title=say("Difference"), level=100 * result.level
        )
        rows = [
            [str(larger), str(smaller), say.note(interval(*values))]
            for larger, smaller, *values in result.differences(_MOST_IN_PRINTED_PAIRS).to_numpy()
        ]
        yield TableBlock(
            say("Differences in importance among the leading variables"),
            [say("More important"), say("Less important"), difference],
            rows,
            say("The intervals are not adjusted for the number of pairs."),
            text_columns=2,
        )
    yield from summary.details(result, say)
    if result.complete is not None:
        caption = say("Complete dominance. At 100, the row adds more in every sub-model.")
        draw = partial(figures.draw_complete_dominance, result, say=say)
        yield Figure("complete", caption, draw, figures.COMPLETE_SIZE)
    if (remarks := summary.remarks(result, say)).items:
        yield from (Heading(say("Notes")), remarks)
