import math
import re

import numpy as np
import pytest
from rich.cells import cell_len

from diagnostat.text import numbers
from diagnostat.text.blocks import TableBlock
from diagnostat.text.labels import shortened, wrap, wrapped
from diagnostat.text.language import Say, interval, series
from diagnostat.text.tables import pieces
from diagnostat.text.terminal import WIDTH, to_text


def read(text):
    return [float(x.replace("−", "-")) for x in re.findall(r"[−+]?[\d.]+", text)]


@pytest.mark.parametrize(
    ("values", "options", "text"),
    [
        ((0.012, -0.00029, 0.024), {"signed": True}, "+0.0120 (−0.0003 to +0.0240)"),
        ((1.58, 1.039, 2.41), {"form": "ratio"}, "1.58 (1.04 to 2.41)"),
        ((1.58, 1.0039, 2.41), {"form": "ratio"}, "1.580 (1.004 to 2.410)"),
        ((0.99977, 0.9996, 0.999947), {"form": "ratio"}, "0.9998 (0.9996 to 0.9999)"),
        ((52.0, 3e-9, math.inf), {"form": "ratio"}, "52.00 (<0.001 to ∞)"),
        ((0.812, 0.74, 0.868), {"form": "percent"}, "81.2% (74.0% to 86.8%)"),
        ((0.0012, 0.001, 0.0015), {}, "0.0012 (0.0010 to 0.0015)"),
        ((54.66, 51.2, 58.33), {"form": "unit", "level": 0.95}, "54.7 (95% CI 51.2 to 58.3)"),
        ((0.5, math.nan, math.nan), {}, "0.500"),
        ((math.nan, 0, 1), {}, "–"),
    ],
)
def test_intervals_are_printed_as_journals_do(values, options, text):
    assert interval(*values, **options) == text


def test_rounding_keeps_each_limit_on_its_side_of_no_effect():
    rng = np.random.default_rng(0)
    for values in np.sort(rng.normal(size=(500, 3)) * 10 ** rng.uniform(-4, 0, (500, 3))):
        values = values[[1, 0, 2]]
        if np.abs(values).min() < 1e-5:
            continue
        for form, shown, null in (("decimal", values, 0), ("ratio", np.exp(values), 1)):
            text = interval(*shown, form)
            assert list(np.sign(np.subtract(read(text)[1:], null))) == list(np.sign(values[1:]))
            assert len({len(digits) for digits in re.findall(r"\.(\d+)", text)}) == 1


def test_p_values_and_percentages():
    assert [numbers.p_statement(p) for p in (5e-7, 0.05004, 0.5)] == [
        "P < 0.001",
        "P = 0.05004",
        "P = 0.500",
    ]
    assert [numbers.percent(x) for x in (0, 0.00029, 0.9997, 1)] == [
        "0.0%",
        "0.029%",
        "99.97%",
        "100.0%",
    ]


def test_averaged_counts_become_whole_patients_with_the_same_total():
    assert numbers.whole_parts([63.3, 80.7]) == [63, 81]
    assert numbers.whole_parts([1.4, 1.3, 1.3]) == [2, 1, 1]


@pytest.mark.parametrize("width", [14, 20, 34])
def test_shortened_labels_stay_distinct(width):
    texts = [
        f"serum albumin as measured {when} the course of treatment" for when in ("before", "after")
    ]
    texts += [f"患者入院后第{day}天清晨空腹状态下的血清白蛋白浓度" for day in "一二三"]
    texts += [f"{'x' * 30}{a}{'y' * 30}{b}{'z' * 30}" for a in "ab" for b in "ab"]
    labels = shortened([*texts, texts[0]], width)
    assert len(set(labels)) == len(texts) and labels[-1] == labels[0]
    assert "before" in labels[0] and "after" in labels[1]
    assert max(map(cell_len, labels)) <= width
    assert len(set(wrapped(texts, width))) == len(texts)


def test_wrapping_loses_nothing():
    text = "模型的灵敏度为 81.2%（95% CI：74.0%～86.8%），total_serum_bilirubin_on_admission。" * 3
    lines = wrap(text, 24)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(cell_len, lines)) <= 24 and not any(line[0] in "，。）" for line in lines)


def test_a_wide_table_is_split_between_columns_and_never_inside_a_number():
    cells = [f"0.{k}23 (0.{k}11 to 0.{k}45)" for k in range(9)]
    table = TableBlock("Wide", ["Name", *"abcdefghi"], [["a long name " * 4, *cells]])
    parts = pieces(table)
    assert len(parts) > 1 and [cell for part in parts for cell in part.rows[0][1:]] == cells
    text = to_text([table])
    assert all(cell in text for cell in cells) and max(map(len, text.splitlines())) <= WIDTH


def test_lists_are_translated():
    assert series("abc") == "a, b and c" and Say("zh").listing("abc") == "a、b 和 c"
    assert series(range(500), 2) == "0, 1 and 498 more"


def test_a_shortened_label_shows_where_it_differs():
    levels = [
        f"percutaneous intervention with {n}"
        for n in ("one drug-eluting stent", "two drug-eluting stents")
    ]
    one, two = shortened(levels)
    assert "one" in one and "two" in two
