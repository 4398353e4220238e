"""The tables of the accuracy benchmark, from a folder or from the packages that publish them.

Each has predictors and `outcome`. A survival table also has `time`.
"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from accuracy_sources import from_keel, from_r, from_survset
from accuracy_unseen import UNSEEN
from sklearn.datasets import load_diabetes

from diagnostat.papers.arrhythmia import read_arrhythmia

MOST_ROWS = 800  # longer tables are sampled: small studies are where methods differ

# These helped to choose the defaults. `UNSEEN` did not. "wide" tables have two classes.
DEVELOPMENT = {
    "binomial": (
        "keel:appendicitis keel:bupa keel:haberman keel:hepatitis keel:wdbc survset:wpbc "
        "survset:GBSG2 survset:whas500 survset:prostate survset:cost survset:rhc survset:burn "
        "survset:Pbc3 survset:phpl04K8a survset:NSBCD survset:actg "
        "r:MASS/biopsy/class r:boot/nodal/r survset:Melanoma survset:colon survset:nwtco "
        "survset:rott2 survset:smarto survset:grace survset:uis survset:follic "
        "survset:pharmacoSmoking survset:dataOvarian1 survset:e1684 survset:acath "
        "keel:ionosphere keel:australian keel:abalone9-18 keel:vehicle1 keel:yeast1 keel:glass0 "
        "survset:mgus survset:retinopathy survset:LeukSurv survset:cancer"
    ),
    "wide": "survset:chop survset:DLBCL survset:DBCD",
    "cox": (
        "survset:prostate survset:cost survset:Pbc3 survset:phpl04K8a survset:wpbc survset:burn "
        "survset:Melanoma survset:pbc survset:rott2 survset:uis survset:ova "
        "survset:follic survset:LeukSurv"
    ),
    "multinomial": (
        "r:MASS/fgl/type r:AER/NMES1988/region r:heplots/Diabetes/group r:AER/NMES1988/health "
        "keel:newthyroid r:datasets/iris/Species"
    ),
    "ordinal": (
        "r:MASS/Pima.te/glu r:Stat2Data/Blood1/Overwt r:robustbase/epilepsy/Ysum r:MASS/birthwt/bwt"
    ),
    "gaussian": (
        "sklearn:diabetes survset:Framingham/num_sbp r:DAAG/ais/hg r:openintro/births14/weight "
        "r:MASS/birthwt/bwt"
    ),
}
# More development tables with two classes: the outcome, and the columns that are no predictors.
_FROM_R = {
    "AER/NMES1988": ("hospital > 0", "hospital emergency"),
    "AER/Medicaid1986": ("visits > 0", "visits"),
    "DAAG/headInjury": ("`clinically.important.brain.injury`", "clinically.important.brain.injury"),
    "vcdExtra/Titanicp": ("survived", "survived"),
    "survival/nafld1": ("status", "status futime id case.id"),
    "openintro/smoking": ("smoke", "smoke amt_weekends amt_weekdays type"),
    "Ecdat/MedExp": ("med > 0", "med"),
    "AER/HealthInsurance": ("health", "health"),
    "AER/SmokeBan": ("smoker", "smoker"),
    "Ecdat/VietNamI": ("pharvis > 0", "pharvis commune"),
    "Stat2Data/YouthRisk": ("`ride.alc.driver`", "ride.alc.driver"),
}
_NOT_PREDICTORS = ["rownames", "ID", "low", "lowbirthweight", "Y1", "Y2", "Y3", "Y4"]


def tables(
    family: str, source: str, most_rows: int = MOST_ROWS
) -> Iterator[tuple[str, pd.DataFrame]]:
    """`source` is "development", "unseen", a folder of CSV files, or UCI's arrhythmia.data."""
    if source.endswith("arrhythmia.data"):
        X, normal = read_arrhythmia(Path(source))
        yield "arrhythmia", pd.DataFrame(X).add_prefix("x").assign(outcome=1 - normal)
        return
    if source == "development":
        found = {name.split(":")[1]: _load(name, family) for name in DEVELOPMENT[family].split()}
        for name, (outcome, unused) in _FROM_R.items() if family == "binomial" else ():
            table = from_r(name).eval(f"outcome = {outcome}", engine="python")
            table = table.dropna(subset="outcome")
            found[name] = table.drop(columns=["rownames", *unused.split()])
    elif source == "unseen":
        found = {name: load() for name, load in UNSEEN[family].items()}
    else:
        path = Path(source)
        files = sorted(path.glob("*.csv*")) if path.is_dir() else [path]
        names = dict.fromkeys(["event", "Class", "stage"], "outcome")
        found = {file.name.split(".")[0]: pd.read_csv(file) for file in files}
        found = {
            name: table if "outcome" in table else table.rename(columns=names)
            for name, table in found.items()
        }
    for name, table in found.items():
        if "outcome" in table:
            cut = len(table) > most_rows and family != "gaussian"
            yield name, table.sample(most_rows, random_state=1) if cut else table


def _load(name: str, family: str) -> pd.DataFrame:
    package, name = name.split(":")
    if package == "sklearn":
        X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
        return X.assign(outcome=y)
    if package == "keel":
        return from_keel(name)
    if package == "r":
        where, outcome = name.rsplit("/", 1)
        table = from_r(where).drop(columns=_NOT_PREDICTORS, errors="ignore")
        table = table.rename(columns={outcome: "outcome"}).dropna(subset="outcome")
        if family == "ordinal" and table["outcome"].nunique() > 6:
            table["outcome"] = pd.qcut(table["outcome"], 4, labels=False)
        return table
    name, _, outcome = name.partition("/")
    table = from_survset(name)
    return table.drop(columns="outcome").rename(columns={outcome: "outcome"}) if outcome else table
