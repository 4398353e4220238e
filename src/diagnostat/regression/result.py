"""What `regress` returns, and how it prints."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

import pandas as pd

from diagnostat.messages import visible
from diagnostat.regression.wording import number, p_value, ratio
from diagnostat.tables.outcome import Outcome

INTERCEPT = "(Intercept)"


@dataclass(frozen=True, repr=False)
class Regression:
    """A linear or logistic model. docs/regression.md lists the tables' columns."""

    outcome: Outcome
    method: str  # "least squares", "maximum likelihood" or "Firth"
    table: pd.DataFrame  # a row per coefficient, the intercept first; NaN for an aliased one
    tests: pd.DataFrame  # a row per term: the joint test of its coefficients
    covariance: pd.DataFrame  # of the coefficients, per unit
    level: float
    rows: int  # used in the fit
    table_rows: int
    events: int | None
    patients: int
    imputations: int  # 0 if nothing was imputed
    r_squared: float  # on the rows fitted; McFadden's for a binary outcome
    separating: tuple[str, ...]
    aliased: dict[str, tuple[str, ...]]  # coefficient -> the earlier ones that it repeats
    notes: tuple[str, ...]

    @property
    def effect(self) -> str:
        """The column of `table` that holds each effect per its stated step."""
        return "odds_ratio" if self.outcome.is_binary else "difference"

    @property
    def intercept(self) -> float:
        return float(self.table["coef"].iloc[0])

    @property
    def sentences(self) -> list[str]:
        return list(self.table["sentence"])

    @property
    def description(self) -> list[str]:
        outcome, used = self.outcome, f"Rows used: {self.rows} of {self.table_rows}"
        if self.patients < self.rows:
            used += f", from {self.patients} patients"
        if not outcome.is_binary:
            model = f"Linear regression of {outcome.name} by least squares."
            return [model, f"{used}. R² {self.r_squared:.3f}."]
        method = "Firth's penalised likelihood" if self.method == "Firth" else self.method
        return [
            f"Logistic regression by {method}. The event is {outcome.name} = {outcome.event}, "
            f"against {outcome.non_event}.",
            f"{used}; {self.events} with the event. McFadden's R² {self.r_squared:.3f}.",
        ]

    def readable(self) -> dict[str, pd.DataFrame]:
        """The results as tables of text, by title."""
        table, effect, ci = self.table, self.effect, f"({100 * self.level:g}% CI)"
        slopes, name = table.iloc[1:], effect.replace("_", " ").capitalize()
        effects = {"Variable": slopes["variable"], "Comparison": slopes["comparison"]}
        for prefix, title in (("univariable_", "Univariable"), ("", "Multivariable")):
            if f"{prefix}p" in table:
                limits = [f"{prefix}{effect}{end}" for end in ("", "_lower", "_upper")]
                show = ratio if self.outcome.is_binary else number
                effects[f"{title} {ci}"] = _with_intervals(slopes[limits], show)
                effects["p" if not prefix else "p alone"] = slopes[f"{prefix}p"].map(p_value)
        effects[f"Multivariable {ci}"] = effects[f"Multivariable {ci}"].replace("", "aliased")
        coefficients = {
            "Term": table.index.to_series(),
            f"Per unit {ci}": _with_intervals(table[["coef", "lower", "upper"]], _coefficient),
            "SE": table["se"].map(_coefficient),
            "Standardised": table["standardised"].map(number),
            "VIF": table["vif"].map(number),
            "Interval": table["interval"],
        }
        shown = {f"{name}s": pd.DataFrame(effects), "Coefficients": pd.DataFrame(coefficients)}
        joint = self.tests[self.tests["df"] > 1]
        if len(joint):
            shown["Joint tests"] = pd.DataFrame(
                {
                    "Variable": joint.index.to_series(),
                    "Test": joint["test"],
                    "Statistic": joint["statistic"].map(number),
                    "df": joint["df"].map(str),
                    "p": joint["p"].map(p_value),
                    "GVIF": joint["gvif"].map(number),
                }
            )
        return shown

    def __repr__(self) -> str:
        with pd.option_context("display.unicode.east_asian_width", True):
            tables = [
                f"{title}\n{table.to_string(index=False)}"
                for title, table in self.readable().items()
            ]
        notes = "\n".join(f"Note: {note}" for note in self.notes)
        parts = ["\n".join(self.description), *tables, "\n".join(self.sentences), notes]
        return "\n".join(map(visible, "\n\n".join(filter(None, parts)).split("\n")))

    def _repr_html_(self) -> str:
        def paragraphs(lines: list[str]) -> str:
            return "".join(f"<p>{escape(line)}</p>" for line in lines)

        tables = [
            f"<h4>{t}</h4>{table.to_html(index=False)}" for t, table in self.readable().items()
        ]
        after = [*self.sentences, *(f"Note: {note}" for note in self.notes)]
        body = f"{paragraphs(self.description)}{''.join(tables)}{paragraphs(after)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _coefficient(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.3f}" if 10 <= abs(value) < 1e7 else f"{value:.4g}"


def _with_intervals(limits: pd.DataFrame, show: Callable[[float], str]) -> pd.Series:
    texts = [
        "" if pd.isna(estimate) else f"{show(estimate)} ({show(low) or '?'} to {show(high) or '?'})"
        for estimate, low, high in limits.to_numpy()
    ]
    return pd.Series(texts, limits.index, dtype=str)
