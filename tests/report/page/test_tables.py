"""A long, wide table: on paper, on a phone, on a laptop, and filtered."""

import re
import subprocess
from collections import Counter

import pandas as pd
import pytest

LONG_LABEL = "=my_agent_with_a_name_that_goes_on_and_on_" + "W" * 30
ROWS = "body => [...body.rows].filter(x => !x.hidden).map(x => [...x.cells].map(y => y.innerText))"
MANY_KEYS = {
    "motion.rotation_deg_per_s": [1000.5],
    "timing.feedback_slots": [1],
    "blockage.rate_per_s": [0.30000000000000004],
    "blockage.duration_ms": [200],
    "link.bandwidth_mhz": [400],
}


def runs(label, **sweep):
    """72 of them."""
    varied = {"agent": "best_sounded", "label": label, "vary": {"budget.slots": [2, 5, 8, 11, 14]}}
    sweep = {"link.snr_db": [-10, 0, 10], "channel.paths": [1, 2, 3, 4], **sweep}
    return {"trials": 2, "agents": ["exhaustive", varied], "sweep": sweep}


@pytest.fixture(scope="module")
def usual(small_study, write_page, tmp_path_factory):
    out = tmp_path_factory.mktemp("usual")
    return write_page(small_study(out, **runs("few")), out)


@pytest.fixture(scope="module")
def widest(small_study, write_page, tmp_path_factory):
    """With users, blocks, long names, and too many keys for a column each."""
    out = tmp_path_factory.mktemp("widest")
    keys = {"users": 2, "timing": {"blocks": 2, "block_slots": 100}}
    keys["cases"] = {"a calm office, with nobody walking about in it": {}}
    return write_page(small_study(out, **keys, **runs(LONG_LABEL, **MANY_KEYS)), out)


@pytest.fixture(params=["usual", "widest"])
def folder(request):
    return request.getfixturevalue(request.param)


def printed(page, paper, program, tmp_path):
    """The text of each sheet, in the order in which it was written."""
    page.pdf(path=(file := tmp_path / "printed.pdf"), format=paper)
    text = subprocess.check_output([program("pdftotext"), "-raw", file, "-"], text=True)
    return [squeezed(sheet) for sheet in text.split("\f")]


def squeezed(*texts):
    return re.sub(r"\s", "", "".join(texts))


def rows_of(table):
    return table.locator("tbody").evaluate(ROWS)


def column(page, title):
    table = page.locator("#summary table", has=page.get_by_text(title, exact=True)).first
    place = table.locator("th").all_inner_texts().index(title)
    return [row[place] for row in rows_of(table)]


@pytest.mark.parametrize(
    ("folder", "paper"), [("usual", "Letter"), ("widest", "A4")], indirect=["folder"]
)
def test_every_row_column_and_scenario_line_prints(folder, sent, program, tmp_path, paper):
    page, summary = sent(folder), pd.read_csv(folder / "summary.csv")
    sheets = printed(page, paper, program, tmp_path)
    whole = "".join(sheets)
    for title, name, pattern in [
        ("Rate (bit/s/Hz)", "effective_rate", "{:.2f}"),
        ("Hit rate", "hit_rate", "{:.1%}"),
        ("Agent CPU (ms)", "agent_ms", "{:,.2f}"),
    ]:
        shown = [cell.split()[0] for cell in column(page, title)]
        assert shown == [pattern.format(value) for value in summary[name]]
    assert len(summary) == 72
    assert page.locator("#leaderboard table").count()
    for table in page.locator("table").all():
        header = squeezed(*table.locator("th").all_inner_texts())
        rows = Counter(squeezed(*row) for row in rows_of(table))
        own = "".join(sheet.partition(header)[2] for sheet in sheets)
        assert [row for row, count in rows.items() if own.count(row) < count] == []
    assert squeezed(page.inner_text("#scenario-text")) in whole


def test_the_tables_fit_a_sheet_without_shrinking_it(folder, sent):
    page = sent(folder, width=round((210 - 2 * 12) / 25.4 * 96))
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_laptop_cuts_no_column(folder, sent):
    beyond = "all => all.map(x => x.getBoundingClientRect().right - x.parentNode.clientWidth - 20)"
    assert max(sent(folder).eval_on_selector_all("table", beyond)) <= 1


def test_a_phone_keeps_the_agent_in_view_beside_every_column(folder, sent):
    page = sent(folder, width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for box in page.locator(".scroll").all():
        box.evaluate("x => x.scrollLeft = x.scrollWidth")
        assert box.locator("th").first.inner_text().lower() == "agent"
        cells = box.locator("tbody tr").first.locator("td")
        name, last = cells.first.bounding_box(), cells.last.bounding_box()
        assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] + 1
        assert last["x"] + last["width"] <= 390


def test_filters_combine_survive_sorting_print_and_reset(usual, sent, program, tmp_path):
    page, summary = sent(usual), pd.read_csv(usual / "summary.csv")
    section = page.locator("#summary")
    titles = section.locator("label span").all_inner_texts()
    assert titles == ["Agent", "Variant", "link.snr_db", "channel.paths"]
    section.get_by_label("Agent").select_option(label="exhaustive")
    section.get_by_label("link.snr_db").select_option(label="-10")
    section.get_by_role("button", name="Rate (bit/s/Hz)").first.click()
    kept = summary[(summary["agent"] == "exhaustive") & (summary["link.snr_db"] == -10)]
    kept = kept.sort_values("effective_rate")
    rates = [cell.split()[0] for cell in column(page, "Rate (bit/s/Hz)")]
    assert rates == [f"{value:.2f}" for value in kept["effective_rate"]]
    assert column(page, "Agent CPU (ms)") == [f"{value:,.2f}" for value in kept["agent_ms"]]
    whole = "".join(printed(page, "A4", program, tmp_path))
    on_paper = whole.partition("Everyrun")[2].partition("Repeatingthestudy")[0]
    assert squeezed("Showing 4 of 72 rows: Agent = exhaustive, link.snr_db = -10.") in on_paper
    assert "budget.slots" not in on_paper
    section.get_by_role("button", name="Reset").click()
    assert {len(rows_of(table)) for table in section.locator("table").all()} == {72}
    assert section.locator(".shown").inner_text() == "72 rows."


def test_a_label_stays_text_in_the_saved_table(widest, sent, save, tmp_path):
    saved = pd.read_csv(save(sent(widest), "summary.csv", tmp_path))
    assert set(saved["agent"]) == {"exhaustive", f"'{LONG_LABEL}"}
    assert len(saved) == 72
