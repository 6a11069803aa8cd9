import numpy as np
import pytest

import beamscout
from beamscout import Codebook, InputError

ENDS = {"ue": {"antennas": 8}, "bs": {"antennas": 16, "rf_chains": 2}}
NOISE_DBM = -87.0
DBM = -60 - np.add.outer((np.arange(4) - 2.0) ** 2, abs(np.arange(8) - 5.0))


def table(ue, bs):
    return DBM[ue[:, None], bs]


class Bench:
    """A radio of one path, which takes indices or weights, and counts its slots."""

    def __init__(self, complex_samples=False):
        self.books = [Codebook.dft(beamscout.AntennaArray(1, n)).weights for n in (8, 16)]
        self.rng, self.complex_samples, self.slots = np.random.default_rng(0), complex_samples, 0

    def __call__(self, ue, bs):
        self.slots += len(ue)
        f = self.books[0][ue] if ue.ndim == 1 else ue
        w = self.books[1][bs] if bs.ndim == 2 else bs
        g = 30 * (f.conj() @ self.books[0][3])[:, None] * (w.conj() @ self.books[1][11])
        y = g[..., None] + self.rng.normal(0, 0.5**0.5, (*g.shape, 64, 2)) @ [1, 1j]
        y *= 10 ** (NOISE_DBM / 20)
        return y if self.complex_samples else 10 * np.log10(np.mean(abs(y) ** 2, axis=-1))


@pytest.mark.parametrize("floor", [NOISE_DBM, None])
@pytest.mark.parametrize("agent", ["scout", "hiepm", "hierarchical"])
def test_agents_that_shape_beams_find_the_path_within_the_budget(agent, floor):
    bench = Bench()
    result = beamscout.align(agent, bench, **ENDS, slots=30, unit="dBm", noise_floor=floor)
    assert (result.ue, result.bs) == (3, 11)
    assert result.slots == bench.slots <= 30
    # One reading of 64 samples has a deviation of 0.54 dB.
    assert result.noise_floor == pytest.approx(NOISE_DBM, abs=1)


def test_complex_samples_serve_an_agent_that_needs_phase():
    result = beamscout.align("correlated_sbl", Bench(True), **ENDS, slots=40, unit="complex")
    assert (result.ue, result.bs) == (3, 11)
    with pytest.raises(InputError, match="unit='complex'"):
        beamscout.align("correlated_sbl", Bench(), **ENDS, unit="dbm")


@pytest.mark.parametrize(
    "unit, convert", [("db", lambda x: x), ("linear", lambda x: 10 ** (x / 10)), ("loss_db", abs)]
)
def test_each_unit_gives_the_same_answer_and_its_own_readings(unit, convert):
    result = beamscout.align(
        {"agent": "mf", "rank": 1},
        lambda ue, bs: convert(table(ue, bs))[:, 0].tolist(),
        ue=Codebook((1, 4)),
        bs=Codebook((1, 8)),
        slots=32,
        unit=unit,
    )
    assert (result.ue, result.bs) == (2, 5)
    assert result.readings == pytest.approx(convert(DBM))
    assert result.predicted[2, 5] == pytest.approx(convert(DBM)[2, 5], rel=0.2)


def test_an_instance_keeps_its_state_from_block_to_block():
    agent, spent = "tracker", []
    for block in range(3):
        result = beamscout.align(agent, table, ue=4, bs=8, slots=20, unit="dbm", block=block)
        agent, spent = result.agent, [*spent, result.slots]
        assert (result.ue, result.bs) == (2, 5)
    assert max(spent[1:]) <= 3 < spent[0]


class Habit:
    def fit(self, dataset):
        self.usual = np.array(
            np.unravel_index(dataset.rse.sum(axis=0).argmax(), dataset.task.shape)
        )

    def align(self, task):
        return beamscout.Decision(*self.usual)
        yield


def test_a_trained_agent_comes_from_its_file(tmp_path):
    np.save(tmp_path / "site.npy", [DBM, DBM - 1])
    channel = {"model": "measured", "file": tmp_path / "site.npy", "axes": ["scan", "ue", "bs"]}
    model = tmp_path / "habit.npz"
    trained = beamscout.train({"channel": channel, "agents": [Habit]}, "Habit", model)
    saved = {"agent": Habit, "model_file": model}
    for agent in (saved, trained):
        result = beamscout.align(agent, table, ue=4, bs=8, unit="dbm")
        assert (result.ue, result.bs, result.slots) == (2, 5, 0)
    with pytest.raises(InputError, match="trained with beams"):
        beamscout.align(saved, table, ue=4, bs=16, unit="dbm")
    with pytest.raises(InputError, match="trained first"):
        beamscout.align(Habit, table, ue=4, bs=8, unit="dbm")
    beamscout.train({**ENDS, "training": {"trials": 2}, "agents": [Habit]}, "Habit", model)
    with pytest.raises(InputError, match="relative to the noise"):
        beamscout.align(saved, table, **ENDS, unit="dbm")
    with pytest.raises(InputError, match=r"your_file\.py:Habit"):
        beamscout.align(model, table, **ENDS, unit="dbm")


def test_a_models_file_brings_its_agent_its_budget_and_its_scale(tmp_path):
    np.save(tmp_path / "site.npy", [DBM - step for step in range(8)])
    scenario = {
        "channel": {"model": "measured", "file": tmp_path / "site.npy"},
        "bs": {"rf_chains": 1},
        "budget": {"slots": 7},
        "agents": [{"agent": "mf", "trained": True}],
    }
    trained = beamscout.train(scenario, "mf", model := tmp_path / "site.npz")
    for agent in (model, str(model), trained):
        result = beamscout.align(agent, table, ue=4, bs=8, unit="dbm")
        assert (result.ue, result.bs, result.slots) == (2, 5, 7)
        with pytest.raises(InputError, match="leave noise_floor out"):
            beamscout.align(agent, table, ue=4, bs=8, unit="dbm", noise_floor=NOISE_DBM)
    with pytest.raises(InputError, match=r"absent\.npz: no such file"):
        beamscout.align("absent.npz", table, ue=4, bs=8, unit="dbm")


@pytest.mark.parametrize(
    "measure, unit, cause",
    [
        (lambda ue, bs: DBM[ue, bs], "dbm", r"shape \(6, 6\).*\(slots, chains\) = \(6, 1\)"),
        (lambda ue, bs: None, "dbm", "returned None"),
        (lambda ue, bs: [["-60"]] * 6, "dbm", "returned '-60'"),
        (lambda ue, bs: [[1], [2, 3]], "dbm", "differ in length"),
        (table, "linear", r"returned -\d+ for slot 0, chain 0"),
        (table, "loss_db", "unit='loss_db'"),
        (lambda ue, bs: bs + 1e3, "dbm", "cannot be a reading"),
        (lambda ue, bs: bs + np.inf, "linear", "returned inf"),
        (lambda ue, bs: bs + 1j, "linear", "complex numbers"),
        (lambda ue, bs: bs * np.nan, "dbm", "nothing but NaN"),
        (table, "watts", "none of dbm"),
    ],
)
def test_a_wrong_callback_is_named(measure, unit, cause):
    with pytest.raises(InputError, match=cause):
        beamscout.align("best_sounded", measure, ue=4, bs=8, slots=6, unit=unit)


def test_an_agent_that_models_the_beams_needs_the_arrays():
    with pytest.raises(InputError, match="weights"):
        beamscout.align("sbl", table, ue=4, bs=Codebook((1, 8)), unit="dbm")


def test_an_agent_is_asked_for_its_refusal_with_the_noise_floor_known():
    class Particular(Habit):
        usual = 1, 2

        def refusal(self, task):
            return None if task.noise_power else "it needs the noise"

    assert beamscout.align(Particular(), table, ue=4, bs=8, unit="dbm", noise_floor=-90).bs == 2
    with pytest.raises(InputError, match="needs the noise"):
        beamscout.align(Particular(), table, ue=4, bs=8, unit="dbm")


def test_sbl_finds_an_unsounded_beam_from_measured_patterns(tmp_path):
    azimuths, peaks = np.arange(-70, 71), np.linspace(-60, 60, 16)
    gains_db = 10 * np.log10(0.01 + 16 * np.exp(-(((azimuths[:, None] - peaks) / 12) ** 2)))
    header = ",".join(["azimuth_deg", *(f"beam{beam}_dbi" for beam in range(16))])
    table = np.column_stack([azimuths, gains_db])
    np.savetxt(tmp_path / "gains.csv", table, delimiter=",", header=header, comments="")
    bs = {"codebook": {"patterns": str(tmp_path / "gains.csv")}}
    unsounded = 0
    for best in (5, 6):
        dbm = gains_db[azimuths == peaks[best]][0] - 60
        result = beamscout.align("sbl", lambda _, at, dbm=dbm: dbm[at], bs=bs, slots=8, unit="dbm")
        assert result.bs == best
        unsounded += np.isnan(result.readings[0, best])
        scan = np.where(np.arange(16) % 2 == best % 2, np.nan, dbm)[None]
        completion = beamscout.complete(scan, ue=1, bs=bs, unit="dbm", axes=["ue", "bs"])
        assert (completion.agent, completion.matrix.to_numpy().argmax()) == ("sbl", best)
    assert unsounded


def test_rounds_cap_the_calls_of_measure():
    calls = []

    def counted(ue, bs):
        calls.append(len(ue))
        return table(ue, bs)

    beamscout.align("local_search", counted, ue=4, bs=8, slots=20, rounds=2, unit="dbm")
    assert len(calls) == 2
