"""Stages, grades and ranges start from the lowest, however common each is."""

import pandas as pd
import pytest

from diagnostat.tables.typing.variables import infer_variable


def levels_of(name, levels):
    """The last is the commonest."""
    cells = pd.Series([*reversed(levels), *levels[-1:] * 3])
    return list(infer_variable(name, cells, categorical=True).levels)


@pytest.mark.parametrize(
    "levels",
    [
        *("Ⅰ Ⅱ Ⅲ Ⅳ", "Ⅰ ⅡB ⅢA ⅢB Ⅳ", "I II IV V IX", "IA1 IA2 IB IIA", "Ⅰ期 Ⅱ期 Ⅲ期", "Ⅰ-Ⅱ Ⅲ-Ⅳ"),
        *(
            "Tis T1 T1a T2 T4 Tx",
            "pN0 pN1 pN2",
            "G1 G2 G3",
            "Stage_I Stage_II Stage_IV",
            "Q1 Q2 Q4",
        ),
        *(
            "mild moderate severe",
            "none Mild Severe",
            "轻 中 重",
            "无 轻度 中度 重度",
            "低危 中危 高危",
        ),
        *(
            "low high",
            "low mid high",
            "normal low high",
            "高分化 中分化 低分化",
            "一级 二级 三级",
            "1级 2级 10级",
            "A级 B级",
        ),
        *("- ± + ++ +++", "<40 40-59 ≥60", "≤5cm >5cm", "40岁以下 40~59岁 60岁及以上", "0 1-2 3+"),
    ],
)
def test_levels_take_their_natural_order(levels):
    assert levels_of("x", levels.split()) == levels.split()


@pytest.mark.parametrize("levels", ["1 2 3", "A B C"])
def test_bare_codes_are_in_order_only_if_the_name_says_so(levels):
    first, second, last = levels.split()
    assert levels_of("Child-Pugh grade", levels.split()) == [first, second, last]
    assert levels_of("centre", levels.split()) == [last, first, second]


@pytest.mark.parametrize(
    "levels", ["F M", "A AB B O", "left right", "T1 N2", "mild viral", "H1 H2"]
)
def test_other_levels_start_from_the_commonest(levels):
    assert levels_of("x", levels.split())[0] == levels.split()[-1]
