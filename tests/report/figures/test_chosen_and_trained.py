import numpy as np
import pytest
from scipy import stats

import beamscout
from beamscout import Decision
from beamscout.report.figures.selection import possible_names

SIZES = [2, 5, 1000]


class Popular:
    """Ranks the pairs by their mean in training."""

    def fit(self, dataset):
        self.scores = dataset.rse.mean(axis=0)

    def align(self, task):
        yield from ()
        best = np.unravel_index(self.scores.argmax(), self.scores.shape)
        return Decision(*map(int, best), scores=self.scores)


def points(figure, panel=0, line=0):
    return figure.axes[panel].lines[line].get_xydata()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Twelve UEs in a row, of which each moves 5 m north after one block. Its file is then lost."""
    folder = tmp_path_factory.mktemp("site")
    rows = [
        f"{link},{step},{50 * link},{5 * step},-90,0,1,0,{(link % 4 + step) * 15}"
        for link in range(12)
        for step in (0, 1)
    ]
    header = "link,time_s,ue_x_m,ue_y_m,gain_db,phase_deg,delay_ns,ue_azimuth_deg,bs_azimuth_deg"
    (folder / "paths.csv").write_text("\n".join([header, *rows]))
    trained = {"agent": Popular, "label": "mine", "vary": {"training.trials": SIZES}}
    scenario = {
        "ue": {"antennas": 1},
        "bs": {"antennas": 8, "rf_chains": 1},
        "channel": {"model": "paths", "file": str(folder / "paths.csv")},
        "timing": {"blocks": 2, "block_slots": 1000, "slot_us": 1000},
        "training": {"folds": 2},
        "agents": [trained, "best_sounded"],
        "budget": {"slots": 2},
    }
    beamscout.run(scenario, out=folder / "out", workers=1, report=False)
    (folder / "paths.csv").unlink()
    return beamscout.load(folder / "out")


@pytest.fixture(scope="module")
def drawn(small_study):
    agents = ["best_sounded", {"agent": Popular, "label": "mine"}]
    return small_study(agents=agents, sweep={"training.trials": [3, 9], "budget.slots": [2, 8]})


def test_trained_agents_get_their_figures_unasked(site):
    names = set(site.figures())
    assert {"top1_vs_slots", "top5_vs_slots", "top1_vs_training_sweeps", "loss_map"} <= names
    assert names <= set(possible_names(site.record.runs))


def test_accuracy_is_drawn_against_the_sweeps_that_were_really_used(site, drawn):
    (figure,) = site.figures(metric="top3", x="training_sweeps").values()
    own = site.trials.query("agent == 'mine'")
    within = (own["best_rank"] <= 3).groupby(own["variant"], sort=False).mean()
    assert points(figure) == pytest.approx(np.c_[[2, 5, 12], 100 * within])
    assert list(figure.axes[0].get_xticks()) == [2, 5, 12]
    assert "no such score for best_sounded" in figure.get_label()
    (figure,) = drawn.figures(metric="top1", x="training_sweeps", agents="mine").values()
    assert [list(points(figure, panel)[:, 0]) for panel in (0, 1)] == [[3, 9]] * 2


def test_the_map_has_each_blocks_loss_at_its_position_with_no_input_file(site):
    (figure,) = site.figures(x="position", agents="best_sounded").values()
    (dots,), own = figure.axes[0].collections, site.trials.query("agent == 'best_sounded'")
    expected = np.c_[50 * own["trial"], 5 * own["block"], own["loss_db"]]
    assert np.c_[dots.get_offsets(), dots.get_array()].tolist() == expected.tolist()


def test_a_user_chooses_the_agents_the_score_the_axis_and_the_panel(drawn):
    where = {"training.trials": 9}
    figures = drawn.figures(agents=["best_sounded"], metric="top1", x="slots", where=where)
    assert list(figures) == ["top1_vs_slots"]
    figure = figures["top1_vs_slots"]
    own = drawn.trials.query("agent == 'best_sounded' and `training.trials` == 9")
    hits = (own["loss_db"] == 0).groupby(own["budget.slots"]).sum()
    assert len(figure.axes) == 1 and figure.get_label().endswith("With training.trials = 9.")
    assert points(figure) == pytest.approx(np.c_[[2, 8], 100 * hits / 6])
    wilson = stats.binomtest(hits[8], 6).proportion_ci(method="wilson")
    bar = figure.axes[0].collections[0].get_segments()[1][:, 1]
    assert bar == pytest.approx([100 * wilson.low, 100 * wilson.high])
    assert "mine" not in [text.get_text() for text in figure.legends[0].get_texts()]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"agents": ["mien"]}, "no agent 'mien'; did you mean 'mine'"),
        ({"metric": "hitrate"}, "did you mean 'hit_rate'"),
        ({"metric": "top3", "agents": "best_sounded"}, "needs an agent that gives `scores`"),
        ({"x": "budget.slot"}, "did you mean 'budget.slots'"),
        ({"x": "budget.slots", "where": {"budget.slots": 2}}, "one value of it"),
        ({"x": "position"}, "needs a path table with ue_x_m"),
        ({"x": "training_sweeps", "agents": "best_sounded"}, "sweep or vary training.trials"),
        ({"where": {"budget.slots": 3}}, "it takes 2, 8"),
        ({"where": {"snr": 3}}, "neither swept nor varied"),
    ],
)
def test_a_choice_that_cannot_be_drawn_says_why(drawn, choice, message):
    with pytest.raises(beamscout.InputError, match=message):
        drawn.figures(**choice)
