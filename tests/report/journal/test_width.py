import io
import itertools
import re

import matplotlib
import pytest
from matplotlib.text import Text

import beamscout
from beamscout.report import style
from beamscout.report.journal.width import fit_width

LONG = "an agent with a label that goes on and on, $x_1$ & more"


def drawn_texts(figure):
    """Each text that a drawing of the figure really paints, with its size and its box."""
    painted, draw = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text().strip():
            painted[id(text)] = text.get_text(), text.get_fontsize(), text.get_window_extent()
        draw(text, renderer)

    Text.draw = record
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = draw
    return list(painted.values())


def faults(figure):
    texts, page = drawn_texts(figure), figure.bbox.padded(0.5)
    found = [f"small: {words}" for words, size, _ in texts if size < 8]
    found += [
        f"clipped: {words}"
        for words, _, box in texts
        if not all(page.contains(*corner) for corner in box.corners())
    ]
    found += [
        f"overlap: {first} and {second}"
        for (first, _, box), (second, _, other) in itertools.combinations(texts, 2)
        if box.padded(-0.5).overlaps(other)
    ]
    legends = [legend.get_window_extent() for legend in figure.legends]
    return found + ["legend on a panel" for x in figure.axes if x.bbox.count_overlaps(legends)]


@pytest.fixture(scope="module")
def crowded(small_study):
    return small_study(
        trials=2,
        agents=[
            {"agent": "hierarchical", "vary": {"keep": [1, 2]}},
            {"agent": "best_sounded", "label": LONG},
        ],
        timing={"block_slots": 100, "blocks": 2},
        cases={"a long name for the strong case": {}, "weak": {"link.snr_db": -9}},
    )


def test_every_kind_of_figure_fits_a_column(crowded):
    kinds = ["leaderboard", "rate_vs_overhead", "rate_vs_case", "beams_vs_time"]
    figures = crowded.figures()
    for name in kinds:
        figure = fit_width(figures[name], 3.5)
        assert (figure.get_figwidth(), faults(figure)) == (3.5, []), name
        lefts = {round(panel.get_position().x0, 6) for panel in figure.axes}
        assert len(lefts) == 1, name


@pytest.mark.parametrize("width_in", [2, 3.5, 7.16])
def test_many_names_and_ticks_fit_any_width(width_in):
    figure, panels = style.new_figure(2, sharey=True)
    looks = style.looks([LONG, "x" * 90, *(f"agent {number}" for number in range(8))])
    panels[0].set_xticks(range(20), [f"case number {number}" for number in range(20)])
    panels[1].set_xticks(range(0, 200_000, 10_000))
    panels[0].set_yticks(range(len(looks)), list(looks), **style.LITERAL)
    panels[0].set(ylabel="A label that is longer than any panel of a column is high (dB)")
    style.title(panels[1], LONG)
    style.heading(figure, LONG + LONG)
    style.legend(figure, looks)
    fit_width(style.captioned(figure, "", LONG * 2), width_in)
    assert faults(figure) == []


def test_columns_of_numbers_stay_apart_and_clear_of_the_data():
    figure, (panel,) = style.new_figure(panel_inches=(6, 2))
    (data,) = panel.plot([0, 7], [0, 0])
    panel.set(xlim=(0, 10), yticks=[0], yticklabels=["an agent"])
    place = {"transform": panel.get_yaxis_transform(), "ha": "right"}
    numbers = [panel.text(across, 0, "128.8", **place) for across in (0.83, 0.91, 0.99)]
    assert faults(fit_width(figure, 3.5)) == []
    assert data.get_window_extent().x1 < numbers[0].get_window_extent().x0


def test_a_saved_file_has_that_width_and_truetype_whatever_the_users_settings(small_study):
    figure = small_study(agents=["exhaustive"]).figures(width_in=3.5)["rate_vs_overhead"]
    with matplotlib.rc_context({"savefig.bbox": "tight", "pdf.fonttype": 3}):
        figure.savefig(pdf := io.BytesIO(), format="pdf")
    assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf.getvalue())
    assert b"/FontFile2" in pdf.getvalue() and b"/Type3" not in pdf.getvalue()


@pytest.mark.parametrize("width_in", [0, 89, float("nan"), "3.5"])
def test_a_width_that_is_not_in_inches_is_refused(crowded, width_in):
    with pytest.raises(beamscout.InputError, match="number of inches from 2 to 20"):
        crowded.figures(width_in=width_in)


def test_a_stacked_panel_does_not_take_its_neighbours_title(small_study):
    loud = {"agent": "best_sounded", "vary": {"link.snr_db": [40]}}
    for agents in (["exhaustive", loud], [loud, "exhaustive"]):
        figures = small_study(agents=agents).figures(width_in=3.5, metric="hit_rate", x="overhead")
        (figure,) = figures.values()
        assert sorted("40" in panel.get_title() for panel in figure.panels) == [False, True]
