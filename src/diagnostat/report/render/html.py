"""A report as one HTML file that needs no network."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from diagnostat.messages import visible
from diagnostat.report.content import Report


def to_html(report: Report, svgs: Mapping[str, str], template: str = "report.html") -> str:
    """`svgs` holds each figure by name."""
    environment = Environment(
        loader=PackageLoader("diagnostat.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )
    captions = report.captions()
    return environment.get_template(template).render(
        report=report,
        kind=lambda block: type(block).__name__,
        caption=lambda block: captions[id(block)],
        svg=lambda figure: Markup(svgs[figure.name][svgs[figure.name].index("<svg") :]),
    )
