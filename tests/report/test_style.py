import re
import subprocess
import sys
import zlib

import matplotlib
from fontTools import subset

from beamscout.agents.registry import AGENTS
from beamscout.report import style


def drawn(labels):
    figure, (panel,) = style.new_figure()
    looks = style.looks(labels)
    for height, look in enumerate(looks.values()):
        panel.plot([1, 100], [height, height], **look.line)
    style.log_scale(panel, "x")
    style.title(panel, labels[0])
    style.legend(figure, looks)
    return figure


def test_a_built_in_agent_looks_the_same_in_any_company():
    assert set(style.LOOKS) == set(AGENTS)
    assert style.looks(["mine", "nmf", "sbl"])["sbl"] == style.looks(["sbl"])["sbl"]
    assert style.looks(["ours"], {"ours": "scout"})["ours"] == style.LOOKS["scout"]


def test_agents_differ_with_colour_and_without():
    looks = style.looks([f"agent {number}" for number in range(14)] + ["sbl", "exhaustive"])
    assert len({look.colour for look in looks.values()}) == 16
    many = list(style.looks([*AGENTS, *map(str, range(60))]).values())
    assert len({(look.marker, look.is_hollow) for look in many[:24]}) == 24
    assert len({(look.marker, look.is_hollow, look.dash) for look in many}) == len(many)


def test_a_few_labels_of_one_agent_differ_in_both_marker_and_dash():
    looks = style.looks("abcd", dict.fromkeys("abcd", "mlp")).values()
    assert len({look.marker for look in looks}) == len({look.dash for look in looks}) == 4


def test_labels_are_drawn_as_typed_and_the_legend_fits():
    labels = [r"$\notlatex$", "_hidden", "<script>", *(f"agent {n}" for n in range(21))]
    figure = drawn(labels)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert [text.get_text() for text in legend.get_texts()] == labels
    assert all(figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())
    assert not legend.get_window_extent().overlaps(figure.axes[0].bbox)


def test_saving_is_repeatable_and_changes_no_setting(tmp_path):
    before = matplotlib.rcParams.copy()
    first, second = (style.save(drawn(["a"]), tmp_path / name / "v1.5") for name in "xy")
    assert [file.name for file in first] == ["v1.5.png", "v1.5.pdf"]
    assert [file.read_bytes() for file in first] == [file.read_bytes() for file in second]
    assert b"/Type3" not in first[1].read_bytes()
    assert dict.__eq__(matplotlib.rcParams, before)


def test_a_pdfs_font_has_its_glyphs_and_no_shaping_tables(tmp_path):
    _, pdf = style.save(drawn(["a"]), tmp_path / "figure")
    (stream,) = re.findall(rb"(?s)/Length1 .*?stream\n(.*?)\nendstream", pdf.read_bytes())
    font = zlib.decompress(stream)
    assert b"glyf" in font and b"GPOS" not in font
    assert "GPOS" not in subset.Options().drop_tables


def test_the_report_loads_neither_pyplot_nor_torch():
    code = "import sys, beamscout.report.page.writing; "
    code += "print({'matplotlib.pyplot', 'torch'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
