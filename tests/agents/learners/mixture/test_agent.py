from dataclasses import replace

import numpy as np
import pytest

from beamscout.agents.learners.mixture.agent import Mixture
from beamscout.agents.learners.mixture.prior import Prior
from beamscout.agents.learners.mixture.tracking import MixtureTracker
from beamscout.core.codebook import Codebook
from beamscout.core.dataset import Dataset
from beamscout.core.errors import InputError
from beamscout.core.task import End, Task
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.score import choice_scores


def task_for(shape, budget=1000, chains=1, seed=0, **fields):
    ue, bs = End(Codebook((1, shape[0]))), End(Codebook((1, shape[1])), chains)
    fields = {"noise_power": 0.0, "shaped_beams": False, **fields}
    return Task(ue, bs, budget, np.random.default_rng(seed), **fields)


def trained(rse, groups=None, context=None, **options):
    agent, groups = Mixture(**options), np.arange(len(rse)) if groups is None else groups
    agent.fit(Dataset(rse, groups, context, task_for(rse.shape[1:])))
    return agent


def play(agent, task, rse):
    """The decision, and the bursts, each checked as a study checks it."""
    alignment, readings, bursts = agent.align(task), None, []
    while True:
        try:
            bursts.append(Burst.checked(alignment.send(readings), task, sum(map(len, bursts))))
        except StopIteration as stop:
            return stop.value, bursts
        readings = bursts[-1].look_up(rse)


def scores(agent, scans, contexts=None, truths=None, in_sequence=False, **fields):
    """The mean slots, the hit rate and the mean stated confidence."""
    rows = []
    for n, scan in enumerate(scans):
        context = None if contexts is None else contexts[n]
        task = task_for(scan.shape, seed=n, context=context, block=n * in_sequence, **fields)
        decision, bursts = play(agent, task, scan)
        truth = scan if truths is None else truths[n]
        loss_db = choice_scores(truth, decision.ue, decision.bs, task)["loss_db"]
        rows.append((sum(map(len, bursts)), loss_db <= 1, decision.confidence))
    return np.array(rows, float).mean(axis=0)


def lobes(rng, bs, ue=0.0, shape=(1, 32), height_db=15):
    """A smooth lobe at each of some fractional beams, over a rough floor."""
    rows, columns = np.indices(shape)
    gaps = (rows - np.reshape(ue, (-1, 1, 1))) ** 2 + (columns - np.reshape(bs, (-1, 1, 1))) ** 2
    return 10 ** ((height_db * np.exp(-gaps / 8) + rng.normal(0, 0.3, gaps.shape)) / 10)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_at_home_it_hits_in_a_few_slots_as_often_as_it_says(rng):
    agent = trained(lobes(rng, rng.uniform(0, 31, 300)))
    slots, hits, stated = scores(agent, lobes(rng, rng.uniform(0, 31, 60)))
    assert slots < 6
    assert hits >= 0.9
    assert stated == pytest.approx(hits, abs=0.06)


def test_at_another_site_it_notices_and_searches_on(rng):
    agent = trained(lobes(rng, rng.uniform(0, 10, 200)))
    away = 1e-3 * lobes(rng, rng.uniform(16, 31, 40), height_db=10)
    slots, hits, stated = scores(agent, away)
    assert slots < 16
    assert hits >= 0.85
    assert stated < hits + 0.08


def test_it_does_not_stop_at_the_first_lobe_where_links_have_two(rng):
    def two_paths(count):
        heights = rng.uniform(10, 20, (2, count, 1, 1))
        return sum(lobes(rng, rng.uniform(0, 63, count), 0, (1, 64), each) for each in heights)

    _, hits, stated = scores(trained(two_paths(200)), two_paths(100))
    assert stated >= 0.9
    assert hits > stated - 0.09  # Three standard errors of a rate of 0.9 over 100 trials.


def test_context_in_any_unit_finds_the_beam_at_once(rng):
    def links(count):
        beams = rng.uniform(0, 31, count)
        features = [33.4 + 1e-5 * beams, 1e6 * rng.random(count), np.ones(count)]
        return lobes(rng, beams), np.column_stack(features)

    rse, context = links(300)
    context[0, 0] = np.nan
    agent, (scans, contexts) = trained(rse, context=context, use_context=True), links(40)
    assert scores(agent, scans, contexts, budget=1)[1] >= 0.85
    for useless in (contexts + 1, contexts * np.nan):
        assert scores(agent, scans[:20], useless)[1] >= 0.9
    with pytest.raises(InputError, match="3 numbers of context"):
        scores(agent, scans, contexts[:, :2])


def test_the_tracker_needs_fewer_slots_than_aligning_afresh_and_recovers_from_a_jump(rng):
    drive = np.linspace(0, 31, 80)
    agent = trained(lobes(rng, np.tile(drive, 4)), np.arange(4).repeat(80))
    scans = lobes(rng, np.roll(drive, 40))
    slots, hits, _ = scores(MixtureTracker(agent), scans, in_sequence=True)
    assert 1 <= slots < 0.6 * scores(agent, scans[::4])[0]
    assert hits >= 0.9


@pytest.mark.parametrize("budget", [1, 5, 10_000])
def test_every_chain_is_used_and_no_pair_is_sounded_in_vain(rng, budget):
    agent = trained(lobes(rng, rng.uniform(0, 9, 40), rng.uniform(0, 7, 40), (8, 10)), confidence=1)
    scan = rng.gamma(64, size=(8, 10))
    decision, bursts = play(agent, task_for(scan.shape, budget, chains=4, noise_power=64.0), scan)
    ue, bs = (np.concatenate([getattr(burst, end) for burst in bursts]) for end in ("ue", "bs"))
    assert bs.shape == (min(budget, 24), 4)
    assert all(len(set(slot)) == 4 for slot in bs)
    # Ten beams take three slots of four chains.
    assert len(np.unique(ue[:, None] * 10 + bs)) == np.minimum(4 * np.bincount(ue), 10).sum()
    assert decision.predicted[ue[:, None], bs] == pytest.approx(scan[ue[:, None], bs], rel=1e-5)


@pytest.mark.parametrize(
    "option",
    [
        {"freedom": 100},
        {"tallest_hidden": 1},
        {"hidden_edge": 1},
        {"round_growth": 1},
        {"wariness": 1000},
        {"restart": 1},
        {"sweeps_per_cluster": 100},
        {"main_lobe": 1},
        {"level_db": 0},
        {"height_share": 0},
        {"rival_share": 1},
    ],
    ids=str,
)
def test_an_option_at_its_limit_changes_the_search(rng, option):
    site = lobes(rng, rng.uniform(0, 10, 40)) * lobes(rng, rng.uniform(15, 31, 40), height_db=12)
    scans = lobes(rng, rng.uniform(0, 31, 4))
    usual, changed = (
        scores(MixtureTracker(trained(site, **options)), scans, in_sequence=True)
        for options in ({}, option)
    )
    assert np.isfinite(changed).all()
    assert (usual != changed).any()


def test_both_ends_sweep_and_weak_pairs_are_missing(rng):
    def links(count):
        rse = lobes(rng, rng.uniform(0, 11, count), rng.uniform(0, 11, count), (12, 12))
        return np.where(rse > 1.5, rse, np.nan)

    slots, hits, _ = scores(trained(links(100)), links(20))
    assert slots < 144 / 4
    assert hits >= 0.85


def test_on_pure_noise_it_claims_no_more_than_chance(rng):
    noise = rng.gamma(64, 1 / 64, (230, 1, 32))
    truths = rng.exponential(size=(30, 1, 32))
    slots, hits, stated = scores(
        trained(noise[30:]), noise[:30], truths=truths, budget=8, noise_power=1.0
    )
    assert (slots, hits < 0.25, stated < 0.15) == (8, True, True)


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (5, 1), (3, 4)])
@pytest.mark.parametrize("sweeps", [1, 2, 9])
def test_it_learns_from_tiny_and_constant_sets(rng, shape, sweeps):
    scan = np.ones(shape)
    scan[-1, -1] = 100
    for rse in (rng.random((sweeps, *shape)), np.ones((sweeps, *shape))):
        decision, _ = play(trained(rse), task_for(shape), scan)
        assert (
            0 <= decision.confidence <= 1
            if sweeps >= np.prod(shape)
            else decision.confidence is None
        )
        assert np.isfinite(decision.predicted).all()


def test_a_trial_leaves_no_trace_on_the_next(rng):
    agent, scans = trained(lobes(rng, rng.uniform(0, 31, 50))), lobes(rng, [3, 20, 9])
    saved = Mixture()
    saved.use({name: np.array(array) for name, array in agent.model.items()})
    scores(agent, 1e6 * scans)
    assert scores(agent, scans).tolist() == scores(saved, scans).tolist()


def test_what_it_cannot_do_is_said(rng):
    task = task_for((1, 32))
    assert "context_file" in Mixture(use_context=True).refusal(task)
    assert Mixture(use_context=True).refusal(replace(task, context=np.ones(2))) is None
    assert "65,536" in Mixture().refusal(task_for((512, 512)))
    with pytest.raises(InputError, match="no training sweep has a reading"):
        trained(np.full((5, 1, 32), np.nan))
    with pytest.raises(InputError, match="learnt a grid"):
        play(trained(rng.random((5, 1, 16))), task, np.ones((1, 32)))


def test_it_needs_about_four_slots_on_passes_of_deepsense_that_it_has_not_seen(shared_data):
    folder = shared_data / "deepsense_sweeps"
    rse = np.load(folder / "scenario6_unit1_pwr_60ghz_1-915.npy")[:, None]
    passes = np.load(folder / "scenario6_seq_index_1-915.npy").ravel()
    slots, hits, stated = scores(
        trained(rse[passes <= 9], passes[passes <= 9]), rse[passes > 9][::2]
    )
    assert slots < 5
    assert hits > 0.92
    assert stated == pytest.approx(hits, abs=0.05)


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_it_keeps_to_a_cap_on_the_rounds_and_still_uses_its_budget(rng, rounds):
    agent = trained(lobes(rng, rng.uniform(0, 31, 200)), confidence=1.0)
    noise = 1 + rng.random((1, 32))
    _, bursts = play(agent, task_for((1, 32), budget=27, rounds=rounds), noise)
    assert np.cumsum([*map(len, bursts)]).tolist() == {1: [27], 2: [5, 27], 3: [3, 9, 27]}[rounds]


def test_a_strong_lobe_is_trusted_more_where_only_weak_ones_had_taller_rivals(rng):
    def maps(count):
        first = rng.uniform(0, 63, count)
        second = (first + rng.uniform(16, 48, count)) % 64
        return lobes(rng, first, shape=(1, 64), height_db=20) + lobes(rng, second, shape=(1, 64))

    prior = Prior(trained(maps(200)).model)
    taller = prior.taller_by(np.array([14.0, 20.0]), rng.random((2, 100)))
    assert (taller[0] > 1).all()
    assert (taller[1] == 1).all()
