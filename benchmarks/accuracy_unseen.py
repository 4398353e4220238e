"""The tables that were set aside, by subject and size, before the default model was last revised.

No two share patients, and none shares any with a development table. Columns that are recorded
after the outcome, or that restate it, are left out. Using one to choose a default spends it.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from accuracy_sources import from_keel, from_r, from_survset

Loader = Callable[[], pd.DataFrame]
_RAREST_CLASS = 10  # patients, so that every fold has some


def _r(name: str, outcome: str, predictors: str, rows: str = "rownames == rownames") -> Loader:
    """`outcome` and `rows` are expressions in the table's columns."""

    def load() -> pd.DataFrame:
        table = from_r(name).rename(columns=lambda column: column.replace(".", "_"))
        table = table.query(rows, engine="python")
        return table[predictors.split()].assign(outcome=table.eval(outcome, engine="python"))

    return load


def _survset(name: str, without: str = "") -> Loader:
    return lambda: from_survset(name).drop(columns=without.split())


def _keel(name: str, outcome: Callable[[pd.Series], pd.Series] = lambda y: y) -> Loader:
    def load() -> pd.DataFrame:
        table = from_keel(name)
        table["outcome"] = outcome(table["outcome"])
        return table[table.groupby("outcome")["outcome"].transform("size") >= _RAREST_CLASS]

    return load


def _covid() -> pd.DataFrame:
    table = from_r("medicaldata/covid_testing").drop_duplicates("subject_id")
    table = table[table["result"] != "invalid"]
    known = "gender pan_day demo_group age drive_thru_ind orderset payor_group patient_class"
    return table[known.split()].assign(outcome=table["result"] == "positive")


def _periodontal() -> pd.DataFrame:
    table = from_r("medicaldata/opt")
    table = table.map(lambda cell: (cell.strip() or np.nan) if isinstance(cell, str) else cell)
    table = table.dropna(subset="Preg.ended...37.wk")
    baseline = [
        table.loc[:, "Clinic":"N.living.kids"],
        table.loc[:, "N.qualifying.teeth":"BL.Pl.I"],
    ]
    return pd.concat(baseline, axis=1).assign(outcome=table["Preg.ended...37.wk"] == "Yes")


def _whole(name: str, outcome: str) -> Loader:
    return lambda: from_r(name).drop(columns="rownames").rename(columns={outcome: "outcome"})


UNSEEN: dict[str, dict[str, Loader]] = {
    "binomial": {
        "cleveland": _keel("cleveland", lambda y: y > 0),
        "hypothyroid": _keel("hypothyroid"),
        "lymphography": _keel("lymphography"),
        "covid_testing": _covid,
        "opt": _periodontal,
        "nhefs": _r(
            "causaldata/nhefs",
            "death",
            "sex age race income marital school ht wt71 smokeintensity smokeyrs asthma bronch tb "
            "hf hbp pepticulcer colitis hepatitis chroniccough hayfever diabetes tumor "
            "alcoholfreq weakheart wtloss active exercise cholesterol",
        ),
        "licorice_gargle": _r(
            "medicaldata/licorice_gargle",
            "pacu30min_throatPain > 0",
            "preOp_gender preOp_asa preOp_calcBMI preOp_age preOp_mallampati preOp_smoking "
            "preOp_pain treat intraOp_surgerySize",
            "pacu30min_throatPain >= 0",
        ),
        "Gestation": _r(
            "mosaicData/Gestation",
            "wt < 106",  # ounces, or 3 kg
            "gestation parity race age ed ht wt_1 dage dht dwt inc smoke",
        ),
        "NCbirths": _r(
            "Stat2Data/NCbirths", "Premie", "Plural Sex MomAge Marital Gained Smoke MomRace"
        ),
        "HELPrct": _r(
            "mosaicData/HELPrct",
            "g1b == 'yes'",
            "age cesd d1 drugrisk sex homeless i1 i2 indtot mcs pcs pss_fr racegrp satreat "
            "sexrisk substance",
        ),
        "ebmt4": _r("mstate/ebmt4", "srv_s", "year agecl proph match"),
        "thornton_hiv": _r(
            "causaldata/thornton_hiv", "got", "distvct tinc age hiv2004", "got >= 0"
        ),
        "DoctorVisits": _r(
            "AER/DoctorVisits",
            "visits > 0",
            "gender age income illness reduced health private freepoor freerepat nchronic lchronic",
        ),
        "vlbw": _survset("vlbw", "fac_pvh fac_ivh fac_ipe fac_pneumo fac_pda fac_cld"),
        "zinc": _survset("zinc", "num_stdagepill"),
        "flchain": _survset("flchain", "fac_chapter fac_sample_yr"),
        "dataDIVAT3": _survset("dataDIVAT3", "fac_year_tx"),
        "Aids2": _survset("Aids2"),
        "Dialysis": _survset("Dialysis"),
        "micro.censure": _survset("micro.censure"),
    },
    "wide": {name: _survset(name) for name in ("AML_Bull", "MCLcleaned", "gse1992", "gse3143")},
    "cox": {
        "rdata": _survset("rdata", "fac_agegr"),
        "d.oropha.rec": _survset("d.oropha.rec", "fac_cond fac_tstage fac_nstage"),
        "cgd": _survset("cgd"),
        "prostateSurvival": _survset("prostateSurvival"),
    },
    "multinomial": {
        "contraceptive": _keel("contraceptive"),
        "ecoli": lambda: _keel("ecoli")().drop(columns="x0"),
        "penguins": _r(
            "palmerpenguins/penguins",
            "species",
            "bill_length_mm bill_depth_mm flipper_length_mm body_mass_g sex",
        ),
        "hepatic_injury": _whole("modeldata/hepatic_injury_qsar", "class"),
    },
    "ordinal": {
        "mm_nhis": _r("stevedata/mm_nhis", "hlth", "fml hi nwhite age yedu famsize empl inc"),
    },
    "gaussian": {
        "Fertility": _r(
            "Stat2Data/Fertility", "Oocytes", "Age LowAFC MeanAFC FSH E2 MaxE2 MaxDailyGn TotalGn"
        ),
    },
}
