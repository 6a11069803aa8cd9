import shutil
import subprocess

import pandas as pd
import pytest

MARKUP = "<script>document.title='ran'</script>"


class Broken:
    def align(self, task):
        raise ValueError("<b>no beam</b> in /home/author/beams.npy")
        yield


@pytest.fixture(scope="module")
def written(small_study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    labelled = {"agent": "best_sounded", "label": MARKUP, "vary": {"budget.slots": [2, 16, 9]}}
    study = small_study(folder, name="<i>first</i>", agents=["exhaustive", labelled, Broken])
    study.write(folder)
    return study, folder


def test_the_page_works_alone_and_opens_with_the_answer(written, sent):
    page = sent(written[1])
    sections = page.eval_on_selector_all("section", "all => all.map(x => x.id)")
    assert " ".join(sections) == "answer figures leaderboard summary failures scenario provenance"
    assert "tie for the most rate" in page.inner_text(".headline")
    assert page.locator(".headline").bounding_box()["y"] < 200
    widths = page.eval_on_selector_all("img", "all => all.map(x => x.naturalWidth)")
    assert len(widths) == len(list(written[1].glob("figures/*.pdf")))
    assert min(widths) > 1000


def test_users_text_stays_text(written, sent):
    page = sent(written[1])
    assert page.title() == "<i>first</i> · beamscout"
    assert page.locator("script, b, i").count() == 1
    assert MARKUP in page.inner_text("#summary table")
    page.locator("#summary").get_by_label("Agent").select_option(label=MARKUP)
    assert page.inner_text("#summary .shown") == f"Showing 3 of 5 rows: Agent = {MARKUP}."
    assert "<b>no beam</b> in beams.npy" in page.inner_text("#failures")
    assert "beamscout trace scenario.yaml --agent Broken --trial 0" in page.inner_text("#failures")


def test_the_table_sorts_by_number_both_ways_with_blanks_last(written, sent):
    table = sent(written[1]).locator("#summary table").first
    column = table.locator("th").all_inner_texts().index("Slots")
    for expected in (["2.0", "9.0", "16.0", "32.0", ""], ["32.0", "16.0", "9.0", "2.0", ""]):
        table.locator("th button").nth(column).click()
        assert table.locator(f"td:nth-child({column + 1})").all_inner_texts() == expected


def test_each_figure_and_table_can_be_saved_from_the_page(written, sent, save, tmp_path):
    folder = written[1]
    page = sent(folder)
    for file in [*folder.glob("figures/*.pdf"), folder / "summary.csv", folder / "leaderboard.csv"]:
        assert save(page, file.name, tmp_path).read_bytes() == file.read_bytes()


def test_a_phone_shows_the_figures_with_readable_text(written, sent):
    page = sent(written[1], width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    sizes = page.eval_on_selector_all("img", "all => all.map(x => [x.width, x.naturalWidth])")
    assert max(shown for shown, _ in sizes) <= 390
    # The pictures have 200 dots an inch, and their smallest text has 8 points.
    assert min(8 / 72 * 200 * shown / drawn for shown, drawn in sizes) >= 10


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_caption_prints_on_the_sheet_of_its_figure(written, sent, program, tmp_path, paper):
    page, file = sent(written[1]), tmp_path / "printed.pdf"
    page.pdf(path=file, format=paper)
    text = subprocess.check_output([program("pdftotext"), file, "-"], text=True)
    sheets = ["".join(sheet.split()) for sheet in text.split("\f")]
    listed = subprocess.check_output([program("pdfimages"), "-list", file], text=True)
    images = [row.split() for row in listed.splitlines()[2:]]
    numbers = [int(number) for number, _, kind, *_ in images if kind == "image"]
    captions = page.eval_on_selector_all("img", "all => all.map(x => x.alt)")
    for number, caption in zip(numbers, captions, strict=True):
        assert "".join(caption.split()) in sheets[number - 1]


def test_a_notebook_gets_a_fragment_and_figures_that_show_themselves(written):
    html = written[0]._repr_html_()
    assert "tie for the most rate" in html
    assert html.count("<img") == 2
    assert not any(tag in html for tag in ("<script", "<html", "<body"))
    assert written[0].figures()["loss_distribution"]._repr_png_()[0].startswith(b"\x89PNG")


def test_a_redraw_removes_its_own_old_files_and_none_of_the_users(written, small_study, tmp_path):
    folder = shutil.copytree(written[1], tmp_path / "again")
    assert len(pd.read_csv(folder / "leaderboard.csv")) == 3
    figures = folder / "figures"
    shutil.copy(figures / "leaderboard.png", figures / "kept.png")
    (figures / "leaderboard.pdf").write_text("edited for the paper")
    small_study(folder, agents=["exhaustive"]).write(folder)
    drawn = {"rate_vs_overhead", "hit_rate_vs_overhead", "loss_distribution"}
    others = {file.name for file in figures.iterdir() if file.stem not in drawn}
    assert others == {"kept.png", "leaderboard.pdf"}
    assert not (folder / "leaderboard.csv").exists()
