import sys

import numpy as np
import pandas as pd
import pytest

import beamscout
from beamscout.agents.learners.factorization import MFLearner
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario
from beamscout.tools.cross_validation import Sample, cross_validate

END = {"antennas": 4, "codebook": {"size": 16}}
SCENARIO = {"trials": 2, "ue": END, "bs": END, "link": {"snr_db": 10}, "budget": {"overhead": 0.6}}


def tune(agents, sweep=None, **options):
    return beamscout.tune({**SCENARIO, "agents": agents, "sweep": sweep}, workers=1, **options)


def test_the_grid_is_the_papers_and_the_agent_as_it_stands():
    tuning = tune(["exhaustive", "mf", {"agent": "nmf", "solver": "sgd"}], channels=1)
    scores = tuning.scores.groupby("agent")
    assert scores.size().to_dict() == {"mf": 1 + 5 * 6, "nmf": 1 + 5 * 6 * 6}
    for label, own in scores:
        best = own.loc[own["relative_nmse"].idxmin()]
        assert list(own.index[own["best"]]) == [best.name]
        assert tuning.winners[label].items() <= best.to_dict().items()
        assert best["relative_nmse"] < best["relative_nmse_constant"]


def test_a_sample_holds_the_budgets_readings_and_no_more():
    (run,) = Plan(load_scenario({**SCENARIO, "agents": ["mf"], "link": {"noise": "mean"}})).runs
    sample, truth = Sample.sounded(run, 1), run.setup.draw_links(1)[0].snr_matrix(0) + 1
    assert len(sample.rse) == 4 * 39
    assert sample.rse == pytest.approx(truth[tuple(sample.pairs.T)])


def test_a_reading_is_never_scored_by_a_model_that_saw_it():
    # This model can memorise noise, so only honest folds leave it worse than a constant.
    rse, pairs = np.random.default_rng(0).uniform(1, 2, 144), np.argwhere(np.ones((12, 12)))
    learner = MFLearner(rank=12, regularization=1e-4)
    (score,) = cross_validate(learner, [{}], Sample(pairs, rse, (12, 12)), 3)
    assert learner.fit(pairs, rse).predict(pairs) == pytest.approx(rse, rel=0.01)
    assert score["relative_nmse"] > score["relative_nmse_constant"]


def test_a_swept_option_is_left_to_the_sweep():
    assert set(tune(["mf"], {"agents.mf.rank": [1, 2]}).winners["mf"]) == {"regularization"}


def test_the_written_scenario_runs_as_it_is(cli, tmp_path, path_table):
    channel = path_table("gain_db,ue_azimuth_deg,bs_azimuth_deg", (0, 10, -20))
    (tmp_path / "mine.yaml").write_text(str({**SCENARIO, "channel": channel}))
    grid = ["rank=[2]", "depth=[1]", "width=[8, 16]", "batch_size=[16]", "step_size=[0.1]"]
    agents = "agents=[nmf, {agent: mlp, steps: 20}]"
    status, *_ = cli(
        "tune", "mine.yaml", "--out", "t", "--set", agents, *(f"--grid={g}" for g in grid)
    )
    scores = pd.read_csv("t/scores.csv").set_index("agent")
    study = beamscout.run("t/scenario.yaml")
    assert (status, study.summary["failed"].sum()) == (0, 0)
    options = {run.label: run.options for run in study.record.runs}
    assert options["nmf"]["rank"] == scores[scores["best"]].loc["nmf", "rank"]
    assert options["mlp"]["width"] == scores[scores["best"]].loc["mlp", "width"]


@pytest.mark.parametrize(
    ("agents", "options", "cause"),
    [
        (["exhaustive"], {}, "no mf, nmf or mlp"),
        (["mf"], {"grid": {"rnak": [2]}}, "did you mean 'rank'"),
        (["mf"], {"grid": {"rank": 2}}, "needs a list"),
        (["mf"], {"grid": {"rank": [0]}}, "--grid rank"),
        (["mf"], {"folds": 500}, "cannot make 500 folds"),
        (["mlp"], {"channels": 10**4}, "past the limit"),
    ],
)
def test_mistakes_are_refused(agents, options, cause):
    with pytest.raises(beamscout.InputError, match=cause):
        tune(agents, **options)


def test_trained_agents_are_left_as_they_are():
    trained = {"agent": "mf", "label": "site", "trained": True}
    tuning = tune(["mf", trained], channels=1, grid={"rank": [1], "regularization": [0.1]})
    assert list(tuning.winners) == ["mf"]
    with pytest.raises(beamscout.InputError, match="trained ones"):
        tune([trained])


def test_a_report_that_leaves_readings_out_cannot_be_tuned_on():
    link = {"direction": "downlink", "report": {}}
    with pytest.raises(beamscout.InputError, match="a report holds only 4 readings"):
        beamscout.tune(SCENARIO | {"link": link, "agents": ["mf"]}, workers=1)


def test_a_users_agent_beside_the_learners_is_not_left_imported(tmp_path):
    (tmp_path / "bystander.py").write_text("class Mine:\n    def align(self, task): ...")
    tune(["mf", f"{tmp_path}/bystander.py:Mine"], channels=1, grid={"rank": [1]})
    assert "bystander" not in sys.modules
