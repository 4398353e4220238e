"""Write new patients' predictions, with a waterfall plot for a few of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from diagnostat.equation.effects import Explanation
from diagnostat.errors import DataError
from diagnostat.runtime.output import staged_file, write_csv
from diagnostat.serving.prediction import Predicted
from diagnostat.wording.relabelled import as_labelled_in

_DRAWN_UNASKED = 10


def write_predictions(
    predicted: Predicted,
    out: Path,
    waterfall: Sequence[str] = (),
    lang: str = "en",
    style: str = "colour",
) -> None:
    """`waterfall` numbers the explained rows to draw, from 1. By default all are, if few."""
    with staged_file(out) as path:
        write_csv(predicted.table, path)
        if predicted.explanation is not None:
            shown = as_labelled_in(predicted.labelled, predicted.explanation)
            _draw(shown, waterfall, path.with_suffix(""), lang, style)


def _draw(
    explanation: Explanation, asked: Sequence[str], stem: Path, lang: str, style: str
) -> None:
    count, width = explanation.contributions.shape
    for row in asked or [str(row + 1) for row in range(count) if count <= _DRAWN_UNASKED]:
        if not (row.isdecimal() and 1 <= int(row) <= count):
            raise DataError(
                "`waterfall` has {row!r}. Give row numbers from 1 to {count}.", row=row, count=count
            )
        from diagnostat.report.figures.effects import draw_waterfall, waterfall_size
        from diagnostat.report.figures.export import save_figure
        from diagnostat.text.language import Say

        parts = explanation.contributions.iloc[int(row) - 1]
        if parts.notna().all():  # a row that was refused has none
            draw = partial(draw_waterfall, explanation, int(row) - 1, say=Say(lang))
            save_figure(draw, waterfall_size(width), Path(f"{stem}_row_{row}"), style)
