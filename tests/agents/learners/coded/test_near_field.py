import numpy as np
import pytest

from beamscout.agents.learners.coded import alignment, curved_beams
from beamscout.agents.learners.energy_sbl.agent import SBL
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.task import End, Task

ONE, SHORT, LONG = AntennaArray(1, 1), AntennaArray(1, 12), AntennaArray(1, 128)


def prediction_error(ue, bs, slots, ue_at, ue_turn=0.0, mirror=None):
    """The relative error of the predicted matrix, for a channel made from the elements' distances.

    Lengths are in wavelengths. `mirror` is a point from which a second, weaker wave arrives late.
    """
    at_bs = bs.positions[:, 1] * 1j
    at_ue = ue_at + ue.positions[:, 1] * 1j * np.exp(1j * ue_turn)
    channels = [np.exp(-2j * np.pi * np.abs(at_ue[:, None] - at_bs))]
    if mirror:
        lengths = np.abs(at_ue - mirror)[:, None] + np.abs(at_bs - mirror)
        channels.append(0.5 * np.exp(-2j * np.pi * lengths))

    def rse(f, w):
        signals = w.conj() @ (f.conj() @ np.array(channels))[..., None]
        return 1 + 4 * (np.abs(signals[..., 0]) ** 2).sum(axis=0)

    books = Codebook.dft(ue), Codebook.dft(bs)
    task = Task(End(books[0]), End(books[1], 4), slots, np.random.default_rng(0))
    steps = SBL(sounding="coded").align(task)
    probe = next(steps)
    with pytest.raises(StopIteration) as stop:
        steps.send(rse(probe.ue, probe.bs))
    truth = rse(books[0].weights, books[1].weights)
    return np.linalg.norm(stop.value.value.predicted - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize("ue_at", [200 + 10j, 150 - 120j, 600 + 300j])
@pytest.mark.parametrize("line", [LONG, AntennaArray(1, 128, 0.4)])
def test_a_few_readings_of_a_near_source_give_every_beams_energy(line, ue_at):
    assert prediction_error(ONE, line, 7, ue_at) < 0.05


@pytest.mark.parametrize("ue_turn", [0.4, np.pi])
@pytest.mark.parametrize(("ue", "bs"), [(SHORT, LONG), (LONG, SHORT)])
def test_a_direct_wave_that_couples_both_ends_is_fitted(ue, bs, ue_turn):
    assert prediction_error(ue, bs, 60, 140 + 30j, ue_turn) < 0.15


def test_a_line_that_only_just_has_a_near_field_needs_no_curved_points():
    assert prediction_error(ONE, AntennaArray(1, 21), 5, 2000 + 300j) < 0.05


def test_a_bounce_is_fitted_beside_the_direct_wave():
    assert prediction_error(SHORT, LONG, 60, 200 + 30j, mirror=250 - 200j) < 0.15


def test_a_grid_that_must_be_cut_keeps_to_its_limit_and_to_the_farther_sources(monkeypatch):
    monkeypatch.setattr(curved_beams, "MOST_GAINS", 20_000)
    monkeypatch.setattr(alignment, "_designs", {})
    assert prediction_error(ONE, LONG, 20, 400 + 100j) < 0.05
    ((_, bs),) = alignment._designs.values()
    assert bs.curved.gains.size - bs.beams.gains.size <= 20_000
