import numpy as np
import pytest
from scipy.stats import ttest_rel

import beamscout
from beamscout.api import Study
from beamscout.report.page.answer import answers, links_played, tally
from beamscout.report.view import View


def texts(study):
    return {x.condition: " ".join([x.headline, *x.details]) for x in answers(View(study))}


def rates(study, query):
    return study.trials.query(query)["effective_rate"].to_numpy()


def test_each_snr_gets_its_own_winner_with_a_paired_interval(small_study):
    study = small_study(
        trials=20,
        timing={"block_slots": 50},
        sweep={"link.snr_db": [20, 0], "budget.slots": [4, 16]},
    )
    found = texts(study)
    assert list(found) == ["link.snr_db = 20", "link.snr_db = 0"]
    for snr, text in zip((20, 0), found.values(), strict=True):
        here = f"`link.snr_db` == {snr} and `budget.slots` == "
        own = {n: rates(study, f"{here}{n} and agent == 'best_sounded'") for n in (4, 16)}
        slots = max(own, key=lambda n: own[n].mean())
        reference = rates(study, f"{here}4 and agent == 'exhaustive'")
        ratio = own[slots].mean() / reference.mean()
        low, high = ttest_rel(own[slots], reference).confidence_interval()
        assert f"{own[slots].mean():.2f} bit/s/Hz" in text
        assert f"at {slots / 32:.1%} overhead ({slots} pilot slots" in text
        assert f"{ratio - 1:.1%} more than exhaustive search" in text
        assert f"{low:+.3g} to {high:+.3g} bit/s/Hz, paired over 20 trials)" in text
        assert text.startswith("best_sounded gives the most rate") == (low > 0)
        assert text.startswith("best_sounded and exhaustive tie") == (low <= 0)
    assert tally(View(study)) == "Of 2 conditions, best_sounded wins 2."


def test_a_variant_with_more_power_is_not_set_against_the_others(small_study):
    loud = {"agent": "best_sounded", "vary": {"link.snr_db": [40, 50]}}
    found = texts(small_study(agents=["exhaustive", loud]))
    assert list(found) == ["", "link.snr_db = 40", "link.snr_db = 50"]
    assert "more than" not in "".join(found.values())


def test_a_variant_that_trains_elsewhere_is_set_against_the_others(small_study):
    vary = {"training.channel": [{"model": "cdl"}]}
    agents = ["exhaustive", {"agent": "mf", "trained": True, "vary": vary}]
    assert list(texts(small_study(agents=agents, training={"trials": 10}))) == [""]


def test_an_agents_swept_option_is_its_choice_and_not_a_condition(small_study):
    agents = ["exhaustive", "best_sounded", "hierarchical"]
    study = small_study(
        agents=agents, budget={"slots": 20}, sweep={"agents.hierarchical.keep": [1, 2]}
    )
    (text,) = texts(study).values()
    assert text.startswith("hierarchical (shaped beams) ")
    assert "agents.hierarchical.keep = " in text


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"timing": {"block_slots": 10**6}}, "exhaustive gives the most rate"),
        ({"timing": {"block_slots": 32}}, "Exhaustive search scores 0, so there is no ratio"),
        ({"timing": {"block_slots": 2}}, "No agent carries any data"),
        ({"agents": ["best_sounded"]}, "Exhaustive search did not run here"),
        ({"trials": 1}, "on one link or pass, which gives no interval"),
        ({"budget": {"slots": 16}, "timing": {"block_slots": 80}}, "the gap is within the noise"),
    ],
)
def test_the_answer_owns_up(small_study, keys, expected):
    assert expected in texts(small_study(**keys))[""]


def test_an_interrupted_study_says_what_it_has(small_study):
    done = small_study()
    exhaustive, other = done.record.runs
    runs = [exhaustive.model_copy(update={"trials": 10}), other.model_copy(update={"key": "unrun"})]
    partial = Study(done.store, done.record.model_copy(update={"runs": runs}))
    assert "interrupted: 6 of its 16 trials are stored" in partial._repr_html_()
    empty = Study(done.store, done.record.model_copy(update={"runs": runs[1:]}))
    assert "0 of its 6 trials" in empty._repr_html_()
    assert empty.figures() == {}


def test_an_exact_tie_has_no_winner(small_study):
    twins = [{"agent": "exhaustive", "label": label} for label in "ab"]
    study = small_study(agents=twins, sweep={"link.snr_db": [0, 10]})
    assert all(text.startswith("a and b tie for the most rate.") for text in texts(study).values())
    assert tally(View(study)) == "Of 2 conditions, there is a tie in 2."


def links(path_table, gains_db):
    header = "link,gain_db,ue_azimuth_deg,bs_azimuth_deg"
    return path_table(header, *((n, gain, 0, 0) for n, gain in enumerate(gains_db)))


def test_an_agent_does_not_win_by_playing_only_the_strong_links(small_study, path_table):
    # On any one link the cheaper agent has more rate, but the dearer one plays only the best.
    lucky = {"agent": "exhaustive", "label": "lucky", "trials": 3}
    study = small_study(
        channel=links(path_table, [-70, -71, -72] + [-125] * 9),
        link={"tx_power_dbm": 20},
        trials=12,
        agents=[lucky, "hierarchical"],
        budget={"slots": 16},
    )
    own_means = study.summary.set_index("agent")["effective_rate"]
    assert own_means["lucky"] > own_means["hierarchical"]
    assert texts(study)[""].startswith("hierarchical (shaped beams) ")
    assert "paired over 3 trials" in texts(study)[""]
    assert "as few as 3 of its 12 links" in study._repr_html_()


def test_replayed_links_count_once(small_study, path_table):
    channel, link = links(path_table, [-80, -90, -100, -110]), {"tx_power_dbm": 20}
    study = small_study(channel=channel, link=link, trials=20)
    by_link = study.trials.pivot_table("effective_rate", "link", "agent")
    low, high = ttest_rel(by_link["best_sounded"], by_link["exhaustive"]).confidence_interval()
    expected = f"{low:+.3g} to {high:+.3g} bit/s/Hz, paired over 20 trials of 4 links or passes"
    assert expected in texts(study)[""]
    assert "links were played" not in study._repr_html_()
    part = small_study(channel=channel, link=link, trials=3)
    assert "Only 3 of the file's 4 links were played." in links_played(View(part))


def test_scans_with_no_noise_floor_show_no_rate(tmp_path):
    np.save(tmp_path / "scans.npy", np.random.default_rng(1).exponential(size=(12, 16)) ** 3)
    form = {"axes": ["scan", "bs"], "unit": "linear"}
    channel = {"model": "measured", "file": tmp_path / "scans.npy", **form}
    scenario = {"channel": channel, "agents": ["exhaustive", "best_sounded"], "trials": 12}
    study = beamscout.run(scenario, workers=1)
    assert texts(study)[""].startswith("exhaustive gives the most hits: 100.0% hits")
    assert set(study.figures()) == {"agents", "hit_rate_vs_overhead", "loss_distribution"}
    assert "bit/s" not in study._repr_html_()


def test_a_dead_link_is_no_hit_even_for_the_genie(small_study, path_table):
    channel = links(path_table, [-80, *["-inf"] * 3])
    study = small_study(channel=channel, link={"tx_power_dbm": 20}, trials=4)
    figures = study.figures()
    for name in ("hit_rate_vs_overhead", "loss_distribution"):
        heights = [max(line.get_ydata()) for line in figures[name].axes[0].lines]
        assert max(heights) == 25


def test_scans_with_no_rate_name_the_fewest_slots_that_hit_enough(tmp_path):
    # Four of the eight beams are hits, so any five include one.
    np.save(file := tmp_path / "scan.npy", [-60, -80, -60.5, -80.5, -60.25, -81, -60.75, -82])
    scenario = {
        "channel": {"model": "measured", "file": file},
        "bs": {"rf_chains": 1},
        "trials": 30,
        "agents": ["exhaustive", "best_sounded"],
        "sweep": {"budget.slots": [1, 5, 8]},
    }
    (text,) = texts(beamscout.run(scenario, workers=1, report=False)).values()
    assert "best_sounded needs the fewest slots: it gives 100.0%, at 62.5% overhead (5 " in text
