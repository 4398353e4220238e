"""A report as one HTML file that needs no network."""

from collections.abc import Mapping

from diagnostat.report.manuscript import Report, asset
from diagnostat.text.markup import escape, to_html

_PAGE = """<!DOCTYPE html>
<html lang="{lang}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<h1>{title}</h1>
{body}
</body>
</html>
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def page(title: str, body: str, lang: str) -> str:
    """`body` is markup."""
    return _PAGE.format(
        lang=lang, policy=_POLICY, title=escape(title), style=asset("report.css"), body=body
    )


def report_page(report: Report, svgs: Mapping[str, str]) -> str:
    """`svgs` holds each figure by name."""
    links = " ".join(f'<a href="#{part.name}">{escape(part.title)}</a>' for part in report.parts)
    sections = (
        f'<section id="{name}"><h2>{escape(title)}</h2>\n{to_html(blocks, svgs)}</section>'
        for name, title, blocks in report.parts
    )
    body = "\n".join([f'<p class="note">{escape(report.origin)}</p><nav>{links}</nav>', *sections])
    return page(report.title, body, report.say.lang)
