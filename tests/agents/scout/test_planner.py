from itertools import islice, product

import numpy as np
import pytest

from beamscout.agents.scout.planner.information import Forecast, information
from beamscout.agents.scout.planner.rounds import round_size
from beamscout.agents.scout.planner.scan import scan_slots
from beamscout.agents.scout.planner.sweep import sweep
from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook

from .links import LINE, PANEL, measurements_of, patterns, sound


def forecast_of(amplitudes, chains):
    """Four equally likely classes, which read these amplitudes on the last chain."""
    ones, read = np.ones((64, 64), np.float32), np.zeros((chains, 64), np.float32)
    read[-1] = np.tile(amplitudes, 16)
    classes = np.arange(64, dtype=np.int32) % 4
    return Forecast(ones[0], classes, ones.copy(), ones.copy(), read, ones[:chains])


@pytest.mark.parametrize(
    ("amplitudes", "alike"), [([9, 9, 9, 9], 4), ([9, 9, 18, 18], 2), ([9, 18, 27, 36], 1)]
)
@pytest.mark.parametrize("chains", [1, 6])
def test_what_a_slot_leaves_is_the_entropy_of_the_classes_that_read_alike(
    chains, amplitudes, alike
):
    assert information(forecast_of(amplitudes, chains)) == pytest.approx(-np.log(alike), abs=1e-3)


@pytest.mark.parametrize(("second", "alike"), [([9, 9, 18, 18], 2), ([9, 18, 9, 18], 1)])
def test_a_second_slot_adds_only_what_the_first_did_not_tell(second, alike):
    information(first := forecast_of([9, 9, 18, 18], 1))
    both = forecast_of(second, 1)._replace(earlier=first.together)
    assert information(both) == pytest.approx(-np.log(alike), abs=1e-3)


def test_the_first_slot_keeps_its_dips_off_the_horizon():
    measurements = measurements_of(Codebook.dft(AntennaArray(4, 4)), LINE)
    sound(measurements, sweep(measurements, 1, "flat"))
    along_z = patterns(measurements)[0][0]
    assert along_z.min() < 0.5 < 0.9 < along_z[[-4, 0, 4]].min()


@pytest.mark.parametrize("most", [1, 6, 40])
def test_a_sweep_keeps_to_its_slots_and_covers_95_percent_of_directions(most):
    measurements = measurements_of(PANEL, LINE)
    sound(measurements, sweep(measurements, most, "flat"))
    ue_z, ue_y, _, bs_y = patterns(measurements)
    gain = np.einsum("ma,mb,mc->abc", ue_z, ue_y, bs_y, optimize=True)
    assert most / 1.5 < measurements.slots <= most
    assert np.quantile(gain, 0.05) > 0.15 * gain.mean()


def test_a_scan_goes_first_to_a_reading_that_hints_at_a_ray_and_then_elsewhere():
    measurements, rse = measurements_of(LINE, LINE), np.ones((16, 4))
    rse[5, 2] = 1.45
    swept = sound(measurements, sweep(measurements, 16, "flat"), lambda _: rse)
    (first_nats, first), *later = islice(scan_slots(measurements, np.full(9, 0.006), 1.0), 6)
    # Two flat beams over the same directions have patterns that correlate.
    power = [abs(np.fft.fft(beams, 256)) ** 2 for beams in (first.ue[0, 0], swept.ue[5, 0])]
    assert np.corrcoef(power)[0, 1] > 0.5
    assert later[-1][0] < first_nats / 2


@pytest.mark.parametrize(("price", "cap"), [(10, 1), (10, 2), (100, None), (1000, None)])
def test_no_plan_of_whole_rounds_has_much_more_rate_than_the_one_chosen(price, cap):
    read = measurements_of(LINE, LINE, feedback_slots=price, rounds=cap, block_slots=5000)

    def rate(slots, rounds):
        return (5000 - rounds * (slots + price)) * (1 - 0.8 / (1 + slots / 6) ** rounds)

    best = max(rate(*plan) for plan in product(range(1, 400), range(1, (cap or 9) + 1)))
    assert rate(*round_size(read, 0.8, 6, None, 1000)) > 0.995 * best


def test_a_round_is_sounded_only_if_it_can_win_back_its_price():
    read = measurements_of(LINE, LINE, feedback_slots=100, block_slots=5000)
    sound(read, sweep(read, 1, "flat"))
    assert round_size(read, 0.02, 2, None, 99)[1] == 0 < round_size(read, 0.04, 2, None, 99)[1]


def test_free_feedback_gets_rounds_of_one_slot_unless_they_are_capped():
    free, capped = (measurements_of(LINE, LINE, rounds=cap) for cap in (None, 3))
    assert round_size(free, 1, 6, 0.875, 99)[0] == 1
    # Three rounds must each halve the loss, which takes τ slots.
    assert round_size(capped, 1, 6, 0.8749, 99) == (6, 3)
