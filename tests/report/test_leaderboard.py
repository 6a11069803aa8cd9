import numpy as np
import pytest
from scipy.optimize import linprog

import beamscout
from beamscout import Decision, Probe
from beamscout.agents.registry import AGENTS
from beamscout.report.figures.scores.leaderboard import leaderboard_figures
from beamscout.report.leaderboard import leaderboard
from beamscout.report.page.tables import leaderboard_table
from beamscout.report.standings import Board
from beamscout.study.analysis.omega90 import _resamples, cheapest_mix
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario

SMALL = {"seed": 3, "trials": 40, "ue": {"antennas": 16}, "bs": {"antennas": 16}}


class Fragile:
    def align(self, task):
        yield Probe([0] * 2, [[0]] * 2)
        return Decision(0, 0, confidence=0.5)


@pytest.fixture(scope="module")
def study():
    agents = [
        {"agent": "hiepm", "trials": 20, "ue_sectors": 4, "vary": {"confidence": [0.5, 0.99]}},
        {"agent": "hierarchical", "ue_sectors": 4, "bs_sectors": 4, "vary": {"keep": [1, 2]}},
        {"agent": Fragile, "label": "$fragile^{", "vary": {"budget.slots": [1, 2]}},
        "exhaustive",
    ]
    cases = {"strong": {"link.snr_db": 20}, "lost": {"link.snr_db": -60}}
    scenario = SMALL | {"budget": {"slots": 30}, "agents": agents, "cases": cases}
    return beamscout.run(scenario, workers=1)


def on_page(ranking, title):
    columns = (column for part in leaderboard_table(ranking, 10).parts for column in part)
    return [entry.text for entry in next(x for x in columns if x.title == title).entries]


def test_the_cheapest_mix_solves_the_linear_programme():
    rng = np.random.default_rng(0)
    for _ in range(50):
        slots, hits = rng.uniform(1, 100, 5), rng.uniform(0.5, 1, 5)
        best = linprog(slots, A_ub=[-hits, np.ones(5)], b_ub=[-0.9, 1])
        value, shares = cheapest_mix(slots, hits)
        assert value == pytest.approx(best.fun if best.success else np.inf)
        np.testing.assert_allclose(shares, best.x if best.success else np.nan, atol=1e-9)


def test_agents_are_ranked_within_the_group_of_what_they_used(study):
    table = leaderboard(study).query("case == 'strong'")
    assert table["group"].tolist() == ["codebook"] * 2 + ["shaped beams, feedback"] * 2
    assert table["agent"].tolist()[:2] == ["exhaustive", "$fragile^{"]
    assert table["omega90"].iloc[2:].is_monotonic_increasing
    assert table.iloc[0][["omega90", "rounds"]].tolist() == pytest.approx([0.9 * 64, 1])


def test_omega90_agrees_with_the_summary(study):
    runs = study.summary.query("case == 'strong' and agent == 'hierarchical'")
    row = leaderboard(study).query("case == 'strong' and agent == 'hierarchical'").iloc[0]
    expected, _ = cheapest_mix(runs["slots"].to_numpy(), runs["hit_rate"].to_numpy())
    assert row["omega90_low"] <= row["omega90"] == pytest.approx(expected)


def test_the_resamples_are_drawn_once_for_all_agents_with_as_many_links(study):
    _resamples.cache_clear()
    first = leaderboard(study)
    assert _resamples.cache_info().misses == 2  # The agents have 20 or 40 trials.
    assert leaderboard(study).equals(first)


def test_an_agent_that_falls_short_has_no_omega90(study):
    lost = leaderboard(study).query("case == 'lost'")
    assert lost["omega90"].isna().all()
    assert (lost["best_hit_rate"] < 0.5).all()


def test_the_interval_is_that_of_the_hit_rate_where_one_run_decides(monkeypatch):
    monkeypatch.setattr("beamscout.study.analysis.omega90.MOST_BUNDLES", 150)
    agent = {"agent": "hierarchical", "ue_sectors": 4, "bs_sectors": 4, "keep": 1, "keep_first": 2}
    agent["vary"] = {"budget.slots": [1, 10]}
    study = beamscout.run(SMALL | {"trials": 400, "agents": [agent]}, workers=1)
    row, run = leaderboard(study).iloc[0], study.summary.iloc[1]
    assert run["hit_rate_low"] > 0.9
    ends = 0.9 * run["slots"] / run[["hit_rate_high", "hit_rate_low"]].to_numpy(float)
    np.testing.assert_allclose(row[["omega90_low", "omega90_high"]].to_numpy(float), ends, 0.012)


def test_the_figures_show_each_link_and_only_stated_confidences(study):
    figures = dict(leaderboard_figures(Board(study)))
    assert list(figures) == ["leaderboard", "leaderboard_curves", "confidence"]
    for figure in figures.values():
        figure.draw_without_rendering()
        assert [panel.get_title() for panel in figure.axes] == ["strong", "lost"]
    assert "57.6" in [text.get_text() for text in figures["leaderboard"].axes[0].texts]
    (legend,) = figures["confidence"].legends
    assert [text.get_text() for text in legend.get_texts()] == ["$fragile^{ (codebook)"]


def test_a_near_miss_never_reads_as_the_target():
    keys = {"trials": 2, "agents": [Fragile], "sweep": {"budget.slots": [2, 3]}}
    study = beamscout.run(SMALL | keys, workers=1)
    study.summary["hit_rate"] = 0.8975
    figure = dict(leaderboard_figures(Board(study)))["leaderboard"]
    assert "89% hit" in [text.get_text() for text in figure.axes[0].texts]
    assert on_page(leaderboard(study), "best_hit_rate") == ["89.75%"]


def test_the_pages_table_does_not_round_a_swept_value(study):
    ranking = leaderboard(study).assign(case=0.004)
    assert on_page(ranking, "case")[0] == "0.004"


def test_a_study_with_no_curves_has_no_leaderboard():
    study = beamscout.run(SMALL | {"trials": 2, "agents": ["exhaustive"]}, workers=1)
    assert leaderboard(study).empty
    assert list(leaderboard_figures(Board(study))) == []


def test_the_bundled_leaderboard_runs_every_aligner_on_every_link():
    runs = [run.record for run in Plan(load_scenario("leaderboard")).runs]
    # These follow a changing channel or learn from a site, and have studies of their own.
    aligners = set(AGENTS) - {"tracker", "mixture", "predictor"}
    for case in {run.swept["case"] for run in runs}:
        assert {run.agent for run in runs if run.swept["case"] == case} == aligners


class Hesitant:
    """Reads every pair `times` over, in two probes, and takes two more in a share of its trials."""

    def __init__(self, times=1, share=0.0):
        self.times, self.share = times, share

    def align(self, task):
        ue, bs = np.divmod(np.arange(16 * self.times) % 16, 4)
        rse = yield Probe(ue, bs[:, None])
        for _ in range(1 + 2 * (task.rng.random() < self.share)):
            yield Probe([0], [[0]])
        return Decision(ue[rse.argmax()], bs[rse.argmax()])


def test_a_run_counts_within_a_cap_only_if_no_trial_took_more_rounds():
    link = {"ue": {"antennas": 4}, "bs": {"antennas": 4, "rf_chains": 1}, "link": {"snr_db": 60}}
    agents = ["exhaustive", {"agent": Hesitant, "vary": {"times, share": [[1, 0.2], [2, 0]]}}]
    study = beamscout.run(SMALL | link | {"budget": {"slots": 40}, "agents": agents}, workers=1)
    assert study.summary["rounds"].max() < 3
    table = leaderboard(study)
    expected = [[16, 16, 16], [np.nan, 33, study.summary["slots"][1]]]
    slots = table[["omega90_1_round", "omega90_3_rounds", "omega90"]]
    np.testing.assert_allclose(slots, 0.9 * np.array(expected))
    places = table[["rank_1_round", "rank_3_rounds", "rank"]]
    np.testing.assert_array_equal(places, [[1, 1, 1], [np.nan, 2, 2]])
    texts = dict(leaderboard_figures(Board(study)))["leaderboard"].axes[0].texts
    assert {"≤ 1", "≤ 3", "any", "29.7"} <= {text.get_text() for text in texts}
    assert [text.get_text() for text in texts if text.get_fontweight() == "bold"] == ["14.4"] * 3
    assert on_page(table, "omega90_3_rounds") == ["14.40", "29.70"]


class Rehearsed(Fragile):
    def fit(self, dataset):
        pass


def test_trained_agents_stand_apart_with_the_size_of_their_training_set():
    keys = {"trials": 3, "training": {"trials": 7}, "sweep": {"budget.slots": [2, 3]}}
    study = beamscout.run({**SMALL, **keys, "agents": [Rehearsed, Fragile]}, workers=1)
    table = leaderboard(study)
    assert table["group"].tolist() == ["codebook", "trained, codebook"]
    assert table["training_sweeps"].fillna(0).tolist() == [0, 7]
    figure = dict(leaderboard_figures(Board(study)))["leaderboard"]
    assert "trained, codebook (7 sweeps)" in [text.get_text() for text in figure.axes[0].texts]
    assert all(title in study._repr_html_() for title in ("Top-1", "Mean loss", "Training sweeps"))


def test_a_key_that_one_agent_varies_comes_before_the_scores():
    other = {"agent": "best_sounded", "label": "other", "vary": {"link.noise": ["mean"]}}
    agents = [{"agent": "best_sounded", "vary": {"budget.slots": [1, 2]}}, other]
    ends = {"ue": {"antennas": 2}, "bs": {"antennas": 4}}
    ranking = leaderboard(beamscout.run({**ends, "trials": 2, "agents": agents}))
    assert list(ranking)[:3] == ["link.noise", "group", "agent"]
