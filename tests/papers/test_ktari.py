import itertools
import math

import pandas as pd
import pytest

import beamscout
from beamscout.papers.ktari_printed import SIZES, TABLE_2
from beamscout.study.planning.plan import Plan
from beamscout.study.scenario.loading import load_scenario


@pytest.mark.parametrize("version", ["printed", "physical"])
def test_each_scenario_is_table_1s_whole_grid(version):
    found = set()
    for run in Plan(load_scenario(f"ktari-{version}")).runs:
        size, snr_db = run.setup.ends[1].codebook.size, run.setup.link.snr_db
        power_db = snr_db if version == "physical" else -snr_db - 20 * math.log10(size)
        learner = run.agent.name, run.agent.options.get("solver")
        found.add((size, round(power_db, 2), run.setup.budget.overhead, learner))
    learners = [*itertools.product(["mf", "nmf"], ["bcd", "bgd", "sgd"]), ("mlp", None)]
    assert found >= set(itertools.product(SIZES, [0, -10, -20], [0.1, 0.3, 0.5, 0.7], learners))


def test_table_2a_is_matched_by_nmf_and_by_a_constant():
    sizes, rows = next(iter(load_scenario("ktari-printed").settings.sweep.items()))
    sweep = {sizes: [rows[0], rows[3]]}
    summary = beamscout.run("ktari-printed", {"sweep": sweep, "agents": ["nmf"]}, workers=1).summary
    for row, (_, _, printed) in zip(summary.itertuples(), TABLE_2[1.0], strict=False):
        assert printed / 30 < row.relative_nmse_test_median <= printed
        assert row.relative_nmse_constant_median <= printed


def test_the_small_version_makes_every_table_and_figure(small_paper):
    out = small_paper("ktari", "--out", "results/ktari")
    for version in ("printed", "physical"):
        folder = out / version
        assert len(list(folder.glob("figures/*.png"))) == 5
        table = pd.read_csv(folder / "table2.csv")
        assert table["printed_test_nmse"].tolist() == [9.148e-6, 0.000276, 0.1188]
        assert pd.read_csv(folder / "table3.csv")["model"].str.startswith("mlp").all()
        assert pd.read_csv(folder / "learning_curves.csv")["agent"].nunique() == 7
        values = pd.read_csv(folder / "singular_values.csv")
        # Two paths give a rank of at most L² = 4, and the noise floor adds one.
        assert values["noise_free"][4] < 1e-12 * values["noise_free"][0]
        assert values["mean_rse"][5] < 1e-12 * values["mean_rse"][0]
