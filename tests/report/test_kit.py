import xml.etree.ElementTree as ElementTree

import pytest

from gsd_engine import InputError
from gsd_engine.report import html, plots

AWKWARD = '<b>"x" & $y^{2$</b>'


def text_of(markup):
    return "".join(ElementTree.fromstring(markup).itertext())


@pytest.mark.parametrize(
    "build",
    [
        html.paragraph,
        html.note,
        html.section,
        html.details,
        lambda text: html.table([text], [[text]], text),
        lambda text: html.headline([(text, text, text)]),
    ],
)
def test_text_stays_text(build):
    assert set(text_of(build(AWKWARD)).split(AWKWARD)) == {""}


def test_attributes_are_escaped():
    assert ElementTree.fromstring(html.element("i", title=AWKWARD)).attrib == {"title": AWKWARD}


def test_a_page_is_written_whole_or_not_at_all(tmp_path):
    html.write_page(tmp_path / "page.html", AWKWARD, html.paragraph("é"), None)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<p>é</p>" in page
    assert "<b>" not in page
    with pytest.raises(InputError, match="cannot write"):
        html.write_page(tmp_path / "absent" / "page.html", "title")


@pytest.mark.filterwarnings("error")
def test_plots_keep_labels_as_text_and_leave_matplotlib_alone():
    import matplotlib

    def draw(axes):
        plots.intervals(
            axes, [AWKWARD, "北京\x00", "किताब"], [1, 10, 100], [1, 5, 50], [2, 20, 2000]
        )
        axes.set_xscale("log")

    with matplotlib.rc_context({"text.usetex": True}):
        before = matplotlib.rcParams.copy()
        figure = plots.plot("caption", draw)
        assert dict.__eq__(matplotlib.rcParams, before)
    assert all(part in text_of(figure) for part in (AWKWARD, "北京", "1,000", "caption"))
    assert figure == plots.plot("caption", draw)
