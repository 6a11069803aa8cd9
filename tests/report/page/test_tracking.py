"""A walk whose one path swings to another beam, fades, and comes back, at known times."""

import pytest

from beamscout import Decision

HEADER = (
    "time_s,gain_db,phase_deg,delay_ns,ue_azimuth_deg,ue_zenith_deg,bs_azimuth_deg,bs_zenith_deg"
)
SNAPSHOTS = [
    (0, -90, 0),
    (0.3, -90, 30),
    (0.5, -90, 0),
    (0.7, -130, 0),
    (0.8, -90, 30),
    (1, -90, 30),
]


class Stays:
    """Always answers the pair that is best at the start."""

    def __init__(self, bs):
        self.bs = bs

    def align(self, task):
        return Decision(0, self.bs)
        yield


@pytest.fixture(scope="module")
def folder(small_study, write_page, tmp_path_factory):
    out = tmp_path_factory.mktemp("walk")
    rows = [f"{time},{gain},0,0,0,90,{angle},90" for time, gain, angle in SNAPSHOTS]
    (out / "walk.csv").write_text("\n".join([HEADER, *rows]))
    keys = {
        "trials": 1,
        "ue": {"antennas": 1},
        "bs": {"antennas": 8, "bearing_deg": 0},
        "channel": {"model": "paths", "file": out / "walk.csv"},
        "link": {"snr_db": 20, "outage_snr_db": 5, "noise": "mean"},
        "timing": {"blocks": 10, "block_slots": 10_000, "slot_us": 10},
    }
    first = small_study(**keys, agents=["exhaustive"]).trials["best_bs_beam"][0]
    agents = ["exhaustive", {"agent": Stays, "bs": int(first)}]
    return write_page(small_study(out, **keys, agents=agents), out)


def test_the_page_says_when_the_beam_was_lost_and_what_that_means(folder, sent):
    page = sent(folder)
    rows = {
        x.split("\t")[0]: x.split("\t")[1:] for x in page.locator("#tracking tr").all_inner_texts()
    }
    assert rows["Stays"] == ["0.3–0.5, 0.8–1.0", "0.3–0.5", "2", "0.3–0.5, 0.7–1.0", "0", "1 of 1"]
    assert rows["exhaustive"] == ["never", "", "0", "0.7–0.8", "0", "0 of 1"]
    assert "exhaustive never lost the beam" in page.inner_text(".answer")
    assert "fell by 40 dB, mostly between 0.6 and 0.7 s" in page.inner_text(".answer")
    assert page.locator("#tracking dfn").all_inner_texts() == [
        "lost",
        "spell",
        "Recovery",
        "Outage",
    ]
    assert "an SNR below 5 dB" in page.inner_text("#tracking")


def test_one_trial_gives_no_agent_an_interval(folder, sent):
    page = sent(folder)
    assert page.locator("td small").count() == 0
    assert "no score has an interval" in page.inner_text("#summary")
