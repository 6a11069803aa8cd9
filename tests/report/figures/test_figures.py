import sqlite3
from contextlib import closing

import numpy as np
import pytest

import beamscout
from beamscout import Decision
from beamscout.report import style
from beamscout.report.figures import pair_image, panels
from beamscout.report.figures.heat_map import heat_map
from beamscout.report.figures.selection import possible_names


class Broken:
    def align(self, task):
        yield 1 / 0


class Guesser:
    def align(self, task):
        yield from ()
        return Decision(0, 0)


def curves(panel, colour):
    return [line.get_xydata() for line in panel.lines if line.get_color() == colour]


def curve(panel, agent):
    return curves(panel, style.LOOKS[agent].colour)[0]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def titles(figure):
    return [panel.get_title().replace("\n", " ") for panel in figure.axes]


@pytest.fixture(scope="module")
def swept(small_study):
    study = small_study(sweep={"link.snr_db": [0, -10], "budget.slots": [16, 2, 8]})
    return study, study.figures()


def test_rate_against_overhead_shows_the_trials_means_and_marks_the_references(swept):
    study, figures = swept
    figure = figures["rate_vs_overhead"]
    assert titles(figure) == ["SNR per antenna: 0 dB", "SNR per antenna: -10 dB"]
    assert figure.axes[0].get_ylabel() == "Effective rate (bit/s/Hz)"
    panel, trials = figure.axes[1], study.trials.query("`link.snr_db` == -10")
    own = trials.query("agent == 'best_sounded'").groupby("budget.slots")["effective_rate"]
    assert curve(panel, "best_sounded") == pytest.approx(np.c_[[6.25, 25, 50], own.mean()])
    # Student's t with five degrees of freedom.
    tops = [bar[1, 1] for bar in panel.collections[1].get_segments()]
    assert tops == pytest.approx(list(own.mean() + 2.570582 * own.sem()))
    exhaustive = trials.query("agent == 'exhaustive'")["effective_rate"].mean()
    point, level = curves(panel, "#000000")
    assert [*point[0], level[0, 1]] == pytest.approx([100, exhaustive, exhaustive])
    genie = np.log2(1 + 10 ** (trials["best_snr_db"] / 10)).mean()
    assert curves(panel, style.GENIE.colour)[0][0, 1] == pytest.approx(genie)


def test_another_key_gets_its_own_figures_with_a_panel_for_each_budget(swept):
    study, figures = swept
    panel = figures["hit_rate_vs_link_snr_db"].axes[0]
    own = study.trials.query("agent == 'best_sounded' and `budget.slots` == 16")
    hits = (own["loss_db"] <= 1).groupby(own["link.snr_db"]).mean()
    assert (panel.get_title(), panel.get_xlabel()) == (
        "Budget in slots: 16",
        "SNR per antenna (dB)",
    )
    assert curve(panel, "best_sounded") == pytest.approx(np.c_[[-10, 0], 100 * hits])


def test_the_loss_curve_is_the_empirical_distribution_of_the_best_budget(swept):
    study, figures = swept
    own = study.trials.query("agent == 'best_sounded' and `link.snr_db` == 0")
    best = own.groupby("budget.slots")["effective_rate"].mean().idxmax()
    losses = own.loc[own["budget.slots"] == best, "loss_db"].to_numpy()
    levels, shares = curve(figures["loss_distribution"].axes[0], "best_sounded").T
    assert shares == pytest.approx(100 * (losses[:, None] <= levels).mean(axis=0))


def test_cases_linked_keys_and_variants_each_make_one_axis(small_study):
    varied = {"agent": "hierarchical", "vary": {"keep": [1, 2]}}
    figures = small_study(
        trials=2,
        agents=[varied],
        cases={r"$\bad$": {}, "weak": {"link.snr_db": -9}},
        sweep={"ue.antennas, bs.antennas": [[4, 8], [8, 16]]},
    ).figures()
    rates = [name for name in figures if name.startswith("rate")]
    assert rates == [f"rate_vs_{x}" for x in ("overhead", "case", "ue_antennas", "keep")]
    assert next(iter(figures)) == "leaderboard"
    by_case = figures["rate_vs_case"]
    by_case.draw_without_rendering()
    assert [tick.get_text() for tick in by_case.axes[0].get_xticklabels()] == [r"$\bad$", "weak"]
    assert titles(by_case) == [f"UE antennas: {n}, BS antennas: {2 * n}" for n in (4, 8)]
    assert legend(by_case)[0] == "hierarchical (shaped beams)"


def test_too_many_panels_are_thinned_and_the_figure_says_so(small_study, monkeypatch):
    monkeypatch.setattr(panels, "MAX_PANELS", 3)
    figure = small_study(trials=1, sweep={"seed": [3, 4, 5, 6, 7]}).figures()["rate_vs_overhead"]
    assert titles(figure) == ["Seed: 3", "Seed: 5", "Seed: 7"]
    assert figure.get_supxlabel().startswith("Showing 3 of 5 panels")


def test_beams_against_time_keep_their_text_ids(small_study, tmp_path):
    strongest = ["b2", "b10", "b1"]
    rows = [
        f"{scan},u,{beam},{-40 if beam == best else -60 - scan}"
        for scan, best in enumerate(strongest)
        for beam in strongest
    ]
    (tmp_path / "scans.csv").write_text("\n".join(["scan,ue_beam,bs_beam,power_dbm", *rows]))
    study = small_study(
        ue={},
        bs={},
        trials=1,
        agents=["exhaustive"],
        channel={"model": "measured", "file": str(tmp_path / "scans.csv"), "in_sequence": True},
        timing={"blocks": 3, "block_slots": 100, "slot_us": 1000},
    )
    _, bs, loss = study.figures()["beams_vs_time"].axes
    names = [tick.get_text() for tick in bs.get_yticklabels()]
    assert names == ["b1", "b2", "b10"]
    assert [[names[int(y)] for y in line.get_ydata()] for line in bs.lines] == [strongest] * 2
    assert curve(loss, "exhaustive") == pytest.approx(np.c_[[0, 0.1, 0.2], [0, 0, 0]])


def test_users_wait_in_turn_and_their_rates_add_up(small_study):
    study = small_study(agents=["exhaustive"], timing={"block_slots": 200}, sweep={"users": [1, 3]})
    figures = study.figures()
    assert list(curve(figures["wait_by_user"].axes[0], "exhaustive")[:, 1]) == [0, 32, 64]
    assert list(curve(figures["wait_vs_users"].axes[0], "exhaustive")[:, 1]) == [0, 32]
    total = study.trials.groupby("users")["effective_rate"].sum() / 6
    assert curve(figures["sum_rate_vs_users"].axes[0], "exhaustive")[:, 1] == pytest.approx(total)
    assert curve(figures["fairness_vs_users"].axes[0], "exhaustive")[0, 1] == 1


def test_a_study_that_was_interrupted_at_its_first_point_draws(small_study, tmp_path):
    small_study(tmp_path, agents=["exhaustive"], sweep={"link.snr_db": [0, -10]})
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as store, store:
        store.execute("DELETE FROM rows WHERE run > 1")
    figures = beamscout.load(tmp_path).figures()
    assert titles(figures["rate_vs_overhead"]) == ["SNR per antenna: 0 dB"]


def test_a_shrunk_heat_map_has_its_peak_under_its_mark(monkeypatch):
    monkeypatch.setattr(pair_image, "MAX_CELLS", 3)
    scan = np.full((2, 7), -80.0)
    scan[1, 5] = -60
    panel = heat_map(beamscout.complete(scan)).axes[1]
    (image,), ((across, down),) = panel.images, panel.lines[0].get_xydata()
    left, right, *_ = image.get_extent()
    assert (across, down, panel.yaxis_inverted()) == (5, 1, True)
    assert image.get_array()[1, int(3 * (across - left) / (right - left))] == -60


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "keys",
    [
        {"trials": 1, "agents": [Guesser]},
        {"agents": [Broken], "users": 2, "timing": {"blocks": 2}},
        {"agents": ["exhaustive", Broken], "timing": {"block_slots": 10}},
    ],
    ids=["one trial with no pilot", "every trial fails", "nothing scores"],
)
def test_a_barren_study_still_draws(small_study, keys):
    figures = small_study(**keys).figures()
    assert {"rate_vs_overhead", "hit_rate_vs_overhead", "loss_distribution"} <= set(figures)
    for figure in figures.values():
        figure.set_layout_engine(None)
        figure.draw_without_rendering()


def test_every_figures_name_is_known_before_the_study_runs(small_study):
    varied = {"agent": "hierarchical", "vary": {"keep": [1, 2]}}
    keys = {"users": 2, "timing": {"block_slots": 100, "blocks": 2}, "budget": {"slots": 20}}
    study = small_study(trials=1, agents=[varied], sweep={"link.snr_db": [0, 5]}, **keys)
    assert set(study.figures()) <= set(possible_names(study.record.runs))


@pytest.mark.parametrize("trials", [1, 3])
def test_captions_speak_of_intervals_only_where_there_are_some(small_study, trials):
    varied = {"agent": "best_sounded", "vary": {"budget.slots": [2, 32]}}
    figures = small_study(trials=trials, agents=[varied], link={"snr_db": 30}).figures()
    figures |= small_study(trials=trials).figures(metric="hit_rate")
    for name in ("agents", "leaderboard", "leaderboard_curves", "rate_vs_overhead"):
        assert ("95%" in figures[name].get_label()) == (trials > 1), name


def test_one_link_for_each_user_gives_no_interval_by_user(small_study):
    figures = small_study(trials=1, users=2, agents=["exhaustive"]).figures()
    assert "95%" not in figures["rate_by_user"].get_label()


def test_rates_that_lie_close_together_fill_one_axis_and_others_start_at_zero(small_study, swept):
    keys = {"timing": {"block_slots": 10_000}, "sweep": {"link.snr_db": [40, 43]}}
    (figure,) = (
        small_study(agents=["exhaustive"], **keys).figures(metric="rate", x="slots").values()
    )
    ((bottom, top),) = {panel.get_ylim() for panel in figure.axes}
    assert top / 2 < bottom < min(panel.dataLim.ymin for panel in figure.axes)
    assert "does not start at 0" in figure.get_label()
    assert swept[1]["rate_vs_overhead"].axes[0].get_ylim()[0] < 0


def test_long_names_take_no_height_from_the_panels_and_titles_break_at_commas(small_study):
    heights = []
    for stem in ("", "a case with a long name, "):
        cases = {f"{stem}{n}": {} for n in range(3)}
        sweep = {"link.snr_db, timing.feedback_slots": [[0, 1], [5, 2]]}
        study = small_study(trials=1, agents=["exhaustive"], cases=cases, sweep=sweep)
        (figure,) = study.figures(metric="hit_rate", x="case").values()
        figure.get_layout_engine().execute(figure)
        heights.append(figure.axes[0].bbox.height)
    assert heights[1] >= heights[0]
    assert figure.axes[0].get_title() == "SNR per antenna: 0 dB,\nFeedback delay: 1 slots"


def test_all_agents_beams_against_time_have_one_scale(small_study):
    keys = {"agents": ["exhaustive", Guesser], "timing": {"blocks": 2, "block_slots": 100}}
    axes = small_study(trials=1, **keys).figures()["beams_vs_time"].axes
    assert [panel.get_ylim() for panel in axes[:3]] == [panel.get_ylim() for panel in axes[3:]]
