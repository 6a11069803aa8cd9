import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beamscout.agents.sounding.patterns import PATTERNS, sounding_probe
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.task import End, Task

grids = st.tuples(st.integers(1, 4), st.integers(1, 13))


def sounded(pattern, ue_grid, bs_grid, chains, slots, seed=0):
    """The task, its probe, and how often each pair is read."""
    ue, bs = (Codebook.dft(AntennaArray(*grid)) for grid in (ue_grid, bs_grid))
    ends = End(ue), End(bs, chains)
    task = Task(*ends, slots, np.random.default_rng(seed))
    probe = sounding_probe(pattern, task, slots)
    counts = np.zeros(task.shape, int)
    np.add.at(counts, (probe.ue[:, None], probe.bs), 1)
    return task, probe, counts


@pytest.mark.parametrize("pattern", PATTERNS)
@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(grids, grids, st.integers(1, 6), st.floats(0, 1.2))
def test_patterns_fill_their_slots_and_repeat_only_in_finished_rows(pattern, ue, bs, chains, share):
    slots = 1 + int(share * np.prod(ue) * -(-np.prod(bs) // chains))
    task, probe, counts = sounded(pattern, ue, bs, chains, slots)
    allowed = min(slots, task.exhaustive_slots)
    assert probe.bs.shape == (len(probe.ue), task.chains)
    assert allowed / 2 <= len(probe.ue) <= allowed
    assert all(len(set(slot)) == task.chains for slot in probe.bs)
    assert np.all((counts.max(axis=1) <= 1) | (counts.min(axis=1) >= 1))
    assert pattern == "product" or len(probe.ue) == allowed
    assert slots < task.exhaustive_slots or counts.min() == 1
    if pattern == "spread":
        assert np.ptp(counts.sum(axis=1)) <= task.chains
        assert np.ptp(counts.sum(axis=0)) <= 1


def test_the_product_is_every_pair_of_two_sub_codebooks():
    _, _, counts = sounded("product", (1, 128), (1, 128), 4, 410)
    assert np.array_equal(counts, np.outer(counts.any(axis=1), counts.any(axis=0)))
    assert (counts.any(axis=1).sum(), counts.any(axis=0).sum()) == (41, 40)


@pytest.mark.parametrize("slots", [410, 1024, 2048])
def test_spread_ties_all_beams_together_as_a_random_pattern_does(slots):
    # A second singular value near the first would mean groups of beams that share no reading.
    def second_singular_value(pattern):
        values = np.linalg.svd(sounded(pattern, (1, 128), (1, 128), 4, slots)[2], compute_uv=False)
        return values[1] / values[0]

    assert second_singular_value("spread") < 2 * second_singular_value("random") < 1.2


@pytest.mark.parametrize(("ue", "bs"), [((1, 128), (1, 128)), ((4, 8), (16, 16))])
def test_spread_sounds_no_two_neighbouring_pairs(ue, bs):
    def neighbours(pattern):
        counts = sounded(pattern, ue, bs, 4, np.prod(ue) * np.prod(bs) // 40)[2].reshape(*ue, *bs)
        return sum(
            np.sum(np.delete(counts, 0, axis) * np.delete(counts, -1, axis)) for axis in range(4)
        )

    assert neighbours("spread") == 0 < neighbours("random")


@pytest.mark.parametrize(("ue", "bs", "chains"), [(1, 64, 1), (1, 61, 4), (64, 1, 1)])
@pytest.mark.parametrize("slots", [3, 6, 10])
def test_spread_leaves_even_gaps_in_a_sweep_of_one_end(ue, bs, chains, slots):
    beams = np.flatnonzero(sounded("spread", (1, ue), (1, bs), chains, slots, seed=slots)[2])
    assert np.ptp(np.diff(beams, append=beams[0] + ue * bs)) <= 1


def test_likeliest_holds_more_paths_of_any_azimuth_than_its_share_and_leaves_no_beam_out():
    counts = sounded("likeliest", (1, 64), (1, 64), 4, 512)[2]
    azimuths = np.random.default_rng(0).uniform(-np.pi, np.pi, (2, 4000))
    ue, bs = np.rint(32 * np.sin(azimuths) + 32).astype(int) % 64
    assert counts[ue, bs].mean() > 0.65
    assert min(counts.sum(axis=0).min(), counts.sum(axis=1).min()) >= 64 / 4
