"""A whole exhaustive trial in Sionna: draw a channel, read every pair's RSE, and pick the best.

Sionna is used as well as we could use it on one thread. Beams are applied to the taps before OFDM,
in single precision; pairs go through OFDM and noise in parts that fit the cache; CDL channels are
drawn in batches; and the allocator keeps its memory. Run this file to check it against beamscout.
"""

import ctypes
import math
import platform
import time
from collections.abc import Iterator

import numpy as np
import torch
from sionna.phy import SPEED_OF_LIGHT, config
from sionna.phy.channel import AWGN, cir_to_ofdm_channel, subcarrier_frequencies
from sionna.phy.channel.tr38901 import CDL, AntennaArray

from beamscout.sim.setup import Setup

JOBS = ("128", "256", "1024", "CDL-A", "CDL-D")
CARRIER_HZ, BANDWIDTH_HZ, SUBCARRIERS = 28e9, 100e6, 64
PATHS, MAX_DELAY_S, DELAY_SPREAD_S = 2, 160e-9, 30e-9
CDL_UE, CDL_BS = (4, 4), (8, 8)
PAIRS_AT_ONCE = 2048
CDL_BATCH = 4
"""These two were the quickest of the powers of two that we tried."""
AS_SIONNA = {"link": {"beam_squint": False}, "channel": {"wavefront": "plane"}}
"""Sionna's CDL and OFDM give plane waves, and one steering vector for the whole band."""
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

Channel = tuple[torch.Tensor, torch.Tensor]
"""Each pair's taps, (UE beams, BS beams, taps), and their delays in seconds."""


def panel(shape: tuple[int, int], pattern: str = "omni") -> AntennaArray:
    return AntennaArray(*shape, "single", "V", pattern, CARRIER_HZ)


def steering(array: AntennaArray, y: torch.Tensor, z: torch.Tensor) -> torch.Tensor:
    """Unit-modulus responses, (directions, elements), in Sionna's own order of elements."""
    _, along_y, along_z = (array.ant_pos * (CARRIER_HZ / SPEED_OF_LIGHT)).T
    return torch.exp(2j * math.pi * (torch.outer(y, along_y) + torch.outer(z, along_z)))


def dft_beams(array: AntennaArray, shape: tuple[int, int]) -> torch.Tensor:
    """The conjugated DFT codebook, (beams, elements)."""
    z, y = torch.cartesian_prod(*(-1 + 2 * torch.arange(count) / count for count in shape)).T
    return steering(array, y, z).conj().resolve_conj() / math.sqrt(math.prod(shape))


class SparseLink:
    """The reference link. Sionna has no Saleh–Valenzuela model, so the paths are drawn here."""

    def __init__(self, antennas: int) -> None:
        self.array = panel((1, antennas))
        self.beams = dft_beams(self.array, (1, antennas))

    def through(self, gain: torch.Tensor, ue_y: torch.Tensor, bs_y: torch.Tensor) -> torch.Tensor:
        y = torch.cat([ue_y, bs_y])
        ue, bs = (self.beams @ steering(self.array, y, torch.zeros_like(y)).T).chunk(2, dim=1)
        return (ue * gain)[:, None] * bs

    def draw(self) -> Iterator[Channel]:
        gain = torch.randn(PATHS, dtype=torch.complex64) / math.sqrt(PATHS)
        ue_y, bs_y = torch.sin(math.pi * (torch.rand(2, PATHS) - 0.5))
        yield self.through(gain, ue_y, bs_y), MAX_DELAY_S * torch.rand(PATHS)


class ClusteredLink:
    """Sionna's CDL, with both ends turned at random, or held at (bearing, downtilt) in degrees."""

    def __init__(
        self, profile: str, pattern: str = "omni", held_deg: list[list[float]] | None = None
    ) -> None:
        ue, bs = panel(CDL_UE, pattern), panel(CDL_BS, pattern)
        self.ue_beams, self.bs_beams = dft_beams(ue, CDL_UE), dft_beams(bs, CDL_BS)
        self.turns = held_deg is None
        # The model keeps views of this tensor, so writing to it turns the panels.
        self.orientations = torch.zeros(2, CDL_BATCH, 3)
        if held_deg is not None:
            self.orientations[..., :2] = torch.deg2rad(torch.tensor(held_deg))[:, None]
        self.model = CDL(profile, DELAY_SPREAD_S, CARRIER_HZ, ue, bs, "uplink", *self.orientations)

    def draw(self) -> Iterator[Channel]:
        if self.turns:
            self.orientations[..., 0].uniform_(0, 2 * math.pi)
        taps, delays = self.model(CDL_BATCH, 1, 1.0)
        at_bs = torch.einsum("im,bmnp->binp", self.bs_beams, taps[:, 0, :, 0, :, :, 0])
        both = torch.einsum("un,binp->buip", self.ue_beams, at_bs)
        yield from zip(both, delays[:, 0, 0], strict=True)


class Receiver:
    def __init__(self) -> None:
        self.frequencies = subcarrier_frequencies(SUBCARRIERS, BANDWIDTH_HZ / SUBCARRIERS)
        self.noise, self.noise_power = AWGN(), torch.tensor(1.0)

    def rse(self, channel: Channel, noisy: bool = True) -> torch.Tensor:
        """Every pair's RSE at 0 dB per antenna, (UE beams, BS beams)."""
        taps, delays = channel
        norms = []
        for part in taps.reshape(-1, len(delays)).split(PAIRS_AT_ONCE):
            # Pairs stand as the antennas of one receiver, so they share one table of phasors.
            antennas = part[None, None, :, None, None, :, None]
            samples = cir_to_ofdm_channel(self.frequencies, antennas, delays[None, None, None])
            if noisy:
                samples = self.noise(samples, self.noise_power)
            parts = torch.view_as_real(samples).reshape(len(part), -1)
            norms.append(torch.linalg.vector_norm(parts, dim=1))
        return torch.cat(norms).square().reshape(taps.shape[:2]) / SUBCARRIERS


def prepare(seed: int = 1) -> None:
    torch.set_num_threads(1)
    config.seed = seed
    torch.manual_seed(seed)
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each large tensor goes back to the kernel, and is paged in afresh next time.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 1 << 30)


@torch.inference_mode()
def trial_ms(job: str, seconds: float = 1.0) -> float:
    """CPU milliseconds per trial of one of `JOBS`, over about `seconds`, after a warm-up."""
    prepare()
    link = ClusteredLink(job[-1]) if job.startswith("CDL") else SparseLink(int(job))
    receiver = Receiver()

    def answers() -> list[int]:
        return [int(receiver.rse(channel).argmax()) for channel in link.draw()]

    answers()
    trials, start = 0, time.process_time()
    while (spent := time.process_time() - start) < seconds:
        trials += len(answers())
    return 1e3 * spent / trials


@torch.inference_mode()
def check(trials: int = 5) -> None:
    """On beamscout's own paths, Sionna gives the same SNR matrix, and noise of the same law.

    `cdl_against_sionna.py` checks the CDL channels.
    """
    prepare()
    setup, link, receiver = Setup.model_validate(AS_SIONNA), SparseLink(128), Receiver()
    for trial in range(trials):
        (ours,) = setup.draw_links(trial)
        paths, snr = ours.propagation.paths(0, 0.0), ours.snr_matrix(0)
        gain = torch.tensor(paths.gain, dtype=torch.complex64)
        ue_y, bs_y, delays = (
            torch.tensor(values, dtype=torch.float32)
            for values in (paths.ue_direction[:, 1], paths.bs_direction[:, 1], paths.delay_s)
        )
        channel = link.through(gain, ue_y, bs_y), delays
        error = np.abs(receiver.rse(channel, noisy=False).numpy() - snr).max() / snr.max()
        scores = (receiver.rse(channel).numpy() - 1 - snr) / np.sqrt((1 + 2 * snr) / SUBCARRIERS)
        print(f"trial {trial}: error {error:.0e}, noise {scores.mean():+.3f} ± {scores.std():.3f}")
        if error > 1e-3 or abs(scores.mean()) > 0.05 or abs(scores.std() - 1) > 0.05:
            raise SystemExit("Sionna and beamscout disagree")


if __name__ == "__main__":
    check()
    for name in JOBS:
        print(f"{name}: {trial_ms(name):.1f} ms")
