"""Tables that would give a plausible wrong odds ratio. Each is asked about, and then right."""

from pathlib import Path

import pytest

from diagnostat import DataError, regress

TRAPS = Path(__file__).parent.parent / "data" / "traps"


@pytest.mark.parametrize(
    ("name", "term", "step", "odds_ratio"),
    [
        ("code_999", "glucose", 50, 2.13),
        ("code_minus_one", "ph", 0.1, 0.19),
        ("fahrenheit", "temp", 1, 4.28),
        ("wild_value", "lactate", 1, 2.92),
        ("dash_negative", "urine_protein", 1, 5.15),
        ("cell_counts", "exposed", 1, 4.00),
        ("matched_pairs", "exposed", 1, 4.00),
    ],
)
def test_the_first_choice_gives_the_right_odds_ratio(name, term, step, odds_ratio):
    with pytest.raises(DataError) as stopped:
        regress(TRAPS / f"{name}.csv", "y")
    (question,) = stopped.value.questions
    found = regress(TRAPS / f"{name}.csv", "y", **question.choices[0].options).table
    assert found.loc[term, "odds_ratio"] ** step == pytest.approx(odds_ratio, abs=0.011)


@pytest.mark.parametrize(
    ("name", "term", "odds_ratio"),
    [("skipped_question", "ever_smoked=Yes", 1), ("padded_codes", "dx=042", 9)],
)
def test_some_are_right_without_a_question(name, term, odds_ratio):
    found = regress(TRAPS / f"{name}.csv", "y").table
    assert found.loc[term, "odds_ratio"] == pytest.approx(odds_ratio)


def test_the_command_asks_and_takes_the_answer(cli):
    command = ("regress", TRAPS / "matched_pairs.csv", "--outcome", "y")
    code, _, asked = cli(*command)
    assert code == 2 and "--strata pair_id" in asked
    code, out, _ = cli(*command, "--strata", "pair_id")
    assert code == 0 and "150 matched sets" in out and "4.00 (" in out
