"""Nothing is cut off or too small to read, on a phone or on A4, however long the names are."""

import pytest
from bedside import long_names
from studies import study

from diagnostat import write_study

A4 = 657  # pixels: 210 mm, less the page's two margins of 18 mm

# What a reader could not read. On a screen, they can scroll a table or a figure sideways.
FAULTS = """(isPaper) => {
  const faults = [], width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    const text = walker.currentNode.data.trim(), parent = walker.currentNode.parentElement;
    range.selectNodeContents(walker.currentNode);
    const box = range.getBoundingClientRect();
    if (!text || !box.width) continue;
    const svg = parent.closest("svg"), cell = parent.closest("td, th");
    const scroller = isPaper ? null : parent.closest(".scroll");
    const left = scroller ? scroller.getBoundingClientRect().left : 0;
    const right = left + (scroller ? scroller.scrollWidth : width);
    if (box.left < left - 1 || box.right > right + 1) faults.push(`cut off: ${text}`);
    const frame = (svg ?? cell)?.getBoundingClientRect() ?? box;
    if (box.left < frame.left - 2 || box.right > frame.right + 2) faults.push(`spills: ${text}`);
    const zoom = svg ? frame.width / svg.viewBox.baseVal.width : 1;
    if (parseFloat(getComputedStyle(parent).fontSize) * zoom < 7.5) faults.push(`tiny: ${text}`);
    const lines = svg ? 1 : new Set([...range.getClientRects()].map((each) => each.top)).size;
    if (lines > 1 && text.length < 2.5 * lines) faults.push(`stacked: ${text}`);
    if (lines > 1 && /^[−+<>]?[\\d.,]+%?$/.test(text)) faults.push(`number broken: ${text}`);
  }
  return faults;
}"""


@pytest.fixture(scope="module", params=["en", "zh"])
def folder(request, tmp_path_factory):
    table = long_names(request.param, 25)
    options = {"subgroup": table.columns[-2], "compare": table.columns[0], "folds": 2, "repeats": 1}
    result = study(table, models=["short", "score"], **options)
    write_study(result, out := tmp_path_factory.mktemp(request.param), request.param)
    return out


@pytest.fixture(scope="module")
def tab(browser):
    yield (page := browser.new_page())
    page.close()


@pytest.mark.parametrize("name", ["report.html", "calculator.html"])
def test_nothing_is_cut_on_a_phone_or_on_paper(tab, folder, name):
    tab.emulate_media(media="screen")
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto((folder / name).as_uri())
    tab.locator("[type=radio]").last.check()
    tab.locator(".field input:visible").first.fill("85000")
    for menu in tab.locator("select:visible").all():
        menu.select_option(index=2)
        assert menu.input_value() in tab.locator(".fields").inner_text().splitlines()
    assert tab.locator(".output").is_visible() and tab.evaluate(FAULTS, False) == []
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": A4, "height": 986})
    assert tab.evaluate(FAULTS, True) == []


@pytest.mark.parametrize(
    ("markup", "fault"),
    [
        ("<p style='white-space: pre'>" + "wide " * 200, "cut off"),
        ("<p style='width: 1em'>淋巴结转移", "stacked"),
        ("<svg viewBox='0 0 900 90' width=300><text y=50 font-size=9>label</text></svg>", "tiny"),
    ],
)
def test_such_faults_would_be_seen(tab, markup, fault):
    tab.goto("about:blank")
    tab.set_content(markup)
    assert any(each.startswith(fault) for each in tab.evaluate(FAULTS, True))
