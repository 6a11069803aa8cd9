import numpy as np
import pandas as pd
import pytest
from scipy import stats

import beamscout
from beamscout import Decision
from beamscout.study.analysis.paired_test import paired_test

SMALL = {"trials": 30, "ue": {"antennas": 4}, "bs": {"antennas": 8}, "budget": {"slots": 4}}
AGENTS = ["exhaustive", "best_sounded"]


class Unreliable:
    def align(self, task):
        yield from ()
        if task.rng.random() < 0.3:
            raise RuntimeError("unlucky")
        return Decision(0, 0)


def run(**keys):
    return beamscout.run(SMALL | {"agents": AGENTS} | keys, workers=1)


def assert_is_scipys(row, trials, column, unit="trial", agents=AGENTS):
    means = trials.pivot_table(column, unit, "agent").dropna()
    test = stats.ttest_rel(means[agents[0]], means[agents[1]])
    expected = [(means[agents[0]] - means[agents[1]]).mean(), *test.confidence_interval()]
    assert [row.difference, row.low, row.high] == pytest.approx(expected)
    assert (row.p_value, row.links) == (pytest.approx(test.pvalue, rel=1e-9), len(means))


@pytest.fixture(scope="module")
def swept():
    return run(sweep={"link.snr_db": [0, -10]}, timing={"blocks": 2})


@pytest.mark.parametrize("metric", ["effective_rate", "hit_rate", "top1", "loss_db"])
def test_each_point_is_scipys_paired_test_over_trials_and_not_blocks(swept, metric):
    trials = swept.trials.assign(hit_rate=lambda x: x.loss_db <= 1, top1=lambda x: x.loss_db == 0)
    table = swept.compare(*AGENTS, metric=metric)
    assert list(table["link.snr_db"]) == [0, -10]
    for snr_db, row in zip(table["link.snr_db"], table.itertuples(), strict=True):
        assert_is_scipys(row, trials[trials["link.snr_db"] == snr_db], metric)
    own = swept.summary.query("agent == 'best_sounded'")[metric]
    assert list(table["mean_b"]) == pytest.approx(list(own))


def test_repeated_links_and_the_scans_of_a_pass_count_once(tmp_path):
    np.save(tmp_path / "scans.npy", np.random.default_rng(0).uniform(-80, -50, (24, 16)))
    np.save(tmp_path / "passes.npy", np.arange(24) // 3)
    channel = {"model": "measured", "file": str(tmp_path / "scans.npy"), "axes": ["scan", "bs"]}
    keys = {"ue": {}, "bs": {"rf_chains": 1}, "trials": 48}
    for size, more in ((1, {}), (3, {"passes_file": str(tmp_path / "passes.npy")})):
        study = run(channel=channel | more, **keys)
        (row,) = study.compare(*AGENTS, "loss_db").itertuples()
        trials = study.trials.assign(unit=study.trials["trial"] % 24 // size)
        assert_is_scipys(row, trials, "loss_db", "unit")
    assert study.compare(*AGENTS)["metric"][0] == "hit_rate"
    with pytest.raises(beamscout.InputError, match="no noise_floor"):
        study.compare(*AGENTS, "effective_rate")


def test_failed_and_missing_trials_are_counted_and_owned_up_to():
    study = run(agents=["exhaustive", {"agent": Unreliable, "label": "mine", "trials": 20}])
    agents, failed = ["exhaustive", "mine"], study.summary["failed"][1]
    (rate,), (loss,) = (study.compare(*agents, x).itertuples() for x in ("rate", "loss_db"))
    assert_is_scipys(
        rate, study.trials.fillna({"effective_rate": 0}), "effective_rate", "trial", agents
    )
    assert (rate.trials, rate.failed_a, rate.failed_b) == (20, 0, failed) and failed
    assert "share 20 of 30 trials" in rate.note
    assert_is_scipys(loss, study.trials, "loss_db", "trial", agents)
    assert f"left out {failed} blocks" in loss.note
    (ranked,) = study.compare(*agents, "top3").itertuples()
    assert np.isnan(ranked.p_value) and "does not rank" in ranked.note


def test_variants_are_matched_on_what_both_vary_and_none_is_picked():
    budgets = {"budget.slots": [2, 6]}
    agents = [{"agent": "best_sounded", "label": x, "vary": budgets} for x in "ab"]
    study = run(agents=["exhaustive", *agents], trials=8)
    twins = study.compare("a", "b", "hit_rate")
    assert (
        list(twins["variant_a"]) == list(twins["variant_b"]) == ["budget.slots=2", "budget.slots=6"]
    )
    assert list(twins["difference"]) == [0, 0] and list(twins["p_value"]) == [1, 1]
    assert twins["high"][0] == pytest.approx(stats.binomtest(0, 8).proportion_ci().high)
    assert len(study.compare("a", "exhaustive")) == 2
    (slots,) = study.compare("a", "a", "slots").itertuples()
    assert (slots.difference, slots.p_value) == (-4, pytest.approx(stats.binomtest(0, 8).pvalue))


def test_one_link_gives_no_interval():
    (row,) = run(trials=1).compare(*AGENTS).itertuples()
    assert np.isfinite(row.difference) and np.isnan([row.low, row.high, row.p_value]).all()


@pytest.mark.parametrize("kind", ["unequal passes", "rare misses"])
def test_the_interval_covers_and_agrees_with_the_p_value(kind):
    rng, covered, repeats = np.random.default_rng(0), 0, 400
    for _ in range(repeats):
        if kind == "unequal passes":
            groups, truth, span = np.repeat(np.arange(12), rng.integers(1, 20, 12)), 0.3, None
            first = truth + rng.normal(size=12)[groups] + rng.normal(size=len(groups))
        else:
            groups, truth, span = np.arange(100), 0.03, 1.0
            first = (rng.random(100) < truth).astype(float)
        found = paired_test(first, np.zeros_like(first), groups, span)
        assert (found.p_value < 0.05) == (not found.low <= 0 <= found.high)
        covered += found.low <= truth <= found.high
    assert covered >= stats.binom.ppf(0.001, repeats, 0.95)


def test_the_command_prints_and_saves_the_same_table(cli):
    study = beamscout.run(SMALL | {"agents": AGENTS}, out="out", workers=1, report=False)
    status, printed, _ = cli("compare", "out", *AGENTS, "--out", "test.csv")
    expected = study.compare(*AGENTS)["p_value"][0]
    assert status == 0 and f"{expected:.4g}" in printed
    assert pd.read_csv("test.csv")["p_value"][0] == pytest.approx(expected)
    for words, message in [
        (["exhaustve", "best_sounded"], "did you mean 'exhaustive'"),
        ([*AGENTS, "--metric", "hitrate"], "did you mean 'hit_rate'"),
        (["exhaustive"] * 2, "only one variant"),
    ]:
        status, _, error = cli("compare", "out", *words)
        assert status == 2 and message in error
