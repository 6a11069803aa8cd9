import re
from pathlib import Path

import pytest

import beamscout
from beamscout.report.journal import latex_table
from beamscout.report.journal.latex_text import escaped


def rows(text):
    bodies = re.findall(r"(?s)\\midrule\n(.*?)\\bottomrule", text)
    lines = [line for body in bodies for line in body.splitlines() if " & " in line]
    return [line.removesuffix(r" \\").split(" & ") for line in lines]


def numbers(cell):
    return [float(x) for x in re.findall(r"\d+\.?\d*", cell)]


@pytest.fixture(scope="module")
def study(small_study):
    return small_study(sweep={"link.snr_db": [0, -10], "budget.slots": [4, 32]})


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a_b & 50% #1", r"a\_b \& 50\% \#1"),
        (r"\input{x}$", r"$\backslash$input$\{$x$\}$$\$$"),
        ("Ω90 −5°", r"${\Omega}$90 ${-}$5${^\circ}$"),
        ("\u2126\u00b5", r"${\Omega}$${\mu}$"),
        ("[a]--e\u0301\n波", r"{[}a{]}-{}-\'{e} {[}U+6CE2{]}"),
    ],
)
def test_text_stays_text(text, latex):
    assert escaped(text) == latex


def test_any_character_becomes_ascii_with_its_braces_closed():
    for point in range(0x3000):
        latex = re.sub(r"\\[{}$]", "", escaped(chr(point)))
        assert latex.isascii() and latex.count("{") == latex.count("}") and not latex.count("$") % 2


def test_the_summary_has_each_run_with_its_interval(study):
    found = rows(study.latex(columns=["hit_rate", "effective_rate"]))
    assert [row[2] for row in found] == ["exhaustive", r"best\_sounded"] * 4
    for row, (_, line) in zip(found, study.summary.iterrows(), strict=True):
        hits = [100 * line[f"hit_rate{end}"] for end in ("", "_low", "_high")]
        assert numbers(row[3]) == pytest.approx(hits, abs=0.0501)
        assert numbers(row[4])[0] == pytest.approx(line["effective_rate"], abs=0.00501)
    assert len(rows(study.latex(agents="best_sounded", where={"link.snr_db": -10}))) == 2


def test_a_table_that_is_too_large_is_cut_and_loses_nothing(study, monkeypatch):
    whole = rows(study.latex(columns=["hit_rate", "effective_rate"]))
    monkeypatch.setattr(latex_table, "PAGE_LINES", 5)
    monkeypatch.setattr(latex_table, "PAGE_LETTERS", 60)
    text = study.latex(columns=["hit_rate", "effective_rate"])
    assert len(set(re.findall(r"\\label{(.*?)}", text))) == text.count(r"\begin{table*}") == 4
    assert rows(text) == [row[:4] for row in whole] + [[*row[:3], row[4]] for row in whole]


def test_the_leaderboard_has_its_rows_and_needs_several_settings(study):
    found, ranking = rows(study.latex("leaderboard", columns="best_hit_slots")), study.leaderboard
    assert [float(row[-1]) for row in found] == list(ranking["best_hit_slots"])
    with pytest.raises(beamscout.InputError, match="there is no leaderboard"):
        study.latex("leaderboard", where={"budget.slots": 4})
    with pytest.raises(beamscout.InputError, match="did you mean 'hit_rate'"):
        study.latex(columns="hitrate")


def test_a_papers_files_leave_the_report_and_the_users_files_alone(small_study, cli):
    small_study("out", agents=["exhaustive"]).write("out")
    before = {file: file.read_bytes() for file in Path("out").rglob("*.*")}
    asked = "report", "out", "--width-in", "3.5", "--metric", "hit_rate", "--latex"
    assert cli(*asked)[0] == 0
    written = {file.name for file in Path("out/paper").glob("[!.]*")}
    assert written == {"hit_rate_vs_overhead.png", "hit_rate_vs_overhead.pdf", "summary.tex"}
    assert b"/MediaBox [ 0 0 252 " in Path("out/paper/hit_rate_vs_overhead.pdf").read_bytes()
    Path("out/paper/summary.tex").write_text("edited")
    for more in ((), ("--out", "out/figures")):
        status, _, error = cli(*asked, *more)
        assert status == 2 and "--force" in error
    assert Path("out/paper/summary.tex").read_text() == "edited"
    assert {file: file.read_bytes() for file in before} == before


def test_3gpps_scores_are_tabled_drawn_and_compared(small_study):
    study = small_study(agents=["exhaustive", "mf"], budget={"slots": 8})
    top2 = study.summary["top2"].iloc[1]
    table = rows(study.latex(columns=["top2", "overhead_saved"]))
    assert table[1][1:] == [f"{100 * top2:.1f}", "75.0"]
    assert list(study.figures(metric="top2", x="slots")) == ["top2_vs_slots"]
    assert study.compare("mf", "exhaustive", "top2")["difference"][0] == pytest.approx(top2 - 1)
