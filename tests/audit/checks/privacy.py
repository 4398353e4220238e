"""Nothing of one patient, or of the user's folders, reaches a file that is meant to be shared."""

import re
import zipfile

from audit.reading import numbers, words
from audit.ward import EXTREME_AGE, OLDEST, PRIVATE_FOLDER, PRIVATE_TEXT, RECORD_PREFIX

_SECRETS = (*PRIVATE_TEXT.split()[2:], *PRIVATE_FOLDER.split(), RECORD_PREFIX)
_NEAR_EXTREME = (OLDEST + EXTREME_AGE) / 2 + 4  # rounding the others' range outward reaches 100


def _shared_texts(folder):
    """The CSV files hold patients' rows, and are documented as private."""
    for path in sorted(folder.rglob("*")):
        if path.is_dir() or path.suffix in (".csv", ".png", ".tiff") or not path.stat().st_size:
            continue
        if path.suffix in (".zip", ".docx"):
            with zipfile.ZipFile(path) as archive:
                for name in archive.namelist():
                    yield f"{path.name}/{name}", archive.read(name).decode(errors="ignore")
        else:
            yield path.name, path.read_text(encoding="utf-8", errors="ignore")


def assert_keeps_secrets(folder):
    found = {
        (name, secret)
        for name, text in _shared_texts(folder)
        for secret in _SECRETS
        if secret.casefold() in text.casefold() or ascii(secret)[1:-1] in text
    }
    assert not found, f"private text is shared: {sorted(found)}"


def planted_text_is_not_shared(run):
    assert_keeps_secrets(run.out)


def the_extreme_value_is_not_shared(run):
    name = run.ward.names["age"]
    position = [each["name"] for each in run.saved["variables"]].index(name)
    variable = run.saved["variables"][position]
    shown = {"the saved range": [*variable["range"], *variable["centiles"]]}
    terms = [each for each in run.saved_terms if each[0] == position]
    shown["a term's bounds"] = [end for term in terms for end in (*term[2:4], term[5]) if end]
    for model, each in run.results["models"].items():
        shown[f"the effects of {model}"] = [x for x, _ in each.get("effects", {}).get(name, ())]
    if (path := run.out / "calculator.html").exists():
        page = path.read_text(encoding="utf-8")
        for field in re.findall(f">{name}</label>(.*?)</small>", page, re.S):
            shown["the calculator"] = [each.value for each in numbers(words(field))]
    for place, values in shown.items():
        assert max(values, default=0) <= _NEAR_EXTREME, f"{place}: {max(values)}"


CHECKS = [planted_text_is_not_shared, the_extreme_value_is_not_shared]
