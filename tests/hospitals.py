"""The patients of `ward` as two hospitals would export them."""

from studies import ward

NAMES = {"patient_id": "住院号", "age": "年龄", "sodium": "Na", "smoker": "吸烟", "ill": "结局"}
MATCHES = {
    "rename": [f"{theirs}={ours}" for ours, theirs in NAMES.items() if ours != "patient_id"],
    "recode": ["smoker=1:yes", "smoker=2:no", "ill=1:yes", "ill=0:no"],
}


def patients(seed, n_rows=160):
    return ward(seed, n_rows).drop(columns=["grade", "noise"])


def second_export(table):
    """With other names and codes, and with the identifier last."""
    coded = table.assign(
        smoker=table["smoker"].map({"yes": 1, "no": 2}), ill=table["ill"].map({"yes": 1, "no": 0})
    )
    return coded[coded.columns[::-1]].rename(columns=NAMES)
