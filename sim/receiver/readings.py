"""From the noise-free response to what the receiving end reads.

`y_k = g_k + wᴴn_k`, with unit noise power per antenna, and `RSE = mean_k |y_k|²`. Each kind of
draw has its own stream, used in slot order, so a burst reads the same however it is split.
"""

from typing import Protocol

import numpy as np

from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Bools, Complexes, Floats
from beamscout.sim.links.pair_energies import energy
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.independent_noise import noncentral_energies
from beamscout.sim.receiver.shared_noise import chain_overlaps, psd_factor, wishart_energies
from beamscout.sim.settings.sections import LinkSettings
from beamscout.sim.streams import Purpose, Streams


class Responding(Protocol):
    """A channel's noise-free response to the beams of a burst."""

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        """`g_k`, (slots, chains, subcarriers)."""

    def modes(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, modes), whose sums of products are the subcarriers' mean products."""


class Receiver:
    def __init__(self, settings: LinkSettings, codebook: Codebook, streams: Streams) -> None:
        self.settings, self.codebook, self.streams = settings, codebook, streams
        self._step_db = settings.step_db

    def sharing_slots(self, burst: Burst) -> Bools | None:
        """The slots in which two chains' beams may not be orthogonal, if there are any."""
        if self.settings.noise == "mean" or burst.chains == 1:
            return None
        if burst.bs.ndim == 3 or not self.codebook.is_orthogonal:
            return np.ones(len(burst), bool)
        return burst.repeating_slots

    def takes_snrs(self, burst: Burst) -> bool:
        """Whether a burst's readings depend on nothing but each pair's SNR."""
        return not burst.samples and self.sharing_slots(burst) is None

    def read(self, burst: Burst, response: Responding) -> Array:
        if burst.samples:
            return self.samples(response.subcarriers(burst.ue, burst.bs), burst.bs)
        if (sharing := self.sharing_slots(burst)) is not None:
            return self._energies_sharing_noise(response, burst, sharing)
        return self.energies(energy(response.modes(burst.ue, burst.bs)))

    def energies(self, snr: Floats) -> Floats:
        """RSEs with independent noise: `2K·RSE` is noncentral χ²(2K, 2K·SNR)."""
        if self.settings.noise == "mean":
            return self.quantised(snr + 1)
        return self.quantised(noncentral_energies(snr, self.settings.subcarriers, self.streams))

    def _energies_sharing_noise(self, response: Responding, burst: Burst, sharing: Bools) -> Floats:
        """RSEs where the chains' noise has covariance `WᴴW`."""
        count = self.settings.subcarriers
        rse: Floats = np.empty(burst.bs.shape[:2])
        is_narrow = count <= 2 * burst.chains
        signal = (response.subcarriers if is_narrow else response.modes)(burst.ue, burst.bs)
        snr = energy(signal) / (count if is_narrow else 1)
        shared: Floats
        if is_narrow:
            shared = energy(self.samples(signal[sharing], burst.bs[sharing])) / count
        else:
            overlaps = chain_overlaps(self.codebook, burst.bs[sharing])
            streams = self.streams[Purpose.SHARED_NORMAL], self.streams[Purpose.SHARED_GAMMA]
            shared = wishart_energies(signal[sharing], overlaps, count, *streams)
        rse[sharing] = self.quantised(shared)
        if not sharing.all():
            rse[~sharing] = self.energies(snr[~sharing])
        return rse

    def samples(self, signal: Complexes, bs: Array) -> Complexes:
        """`y_k`, (slots, chains, subcarriers)."""
        white = self.streams[Purpose.SAMPLES].normal(0, 0.5**0.5, (*signal.shape, 2))
        return signal + psd_factor(chain_overlaps(self.codebook, bs)) @ white.view(complex)[..., 0]

    def quantised(self, rse: Floats) -> Floats:
        """Energies as the hardware reports them."""
        if not (step_db := self._step_db):
            return rse
        bits, range_db = self.settings.reading_bits, self.settings.reading_range_db
        lowest_db = range_db[0] if bits and range_db else 0.0
        with np.errstate(divide="ignore"):
            level = np.rint((10 * np.log10(rse) - lowest_db) / step_db)
        if bits:
            level = level.clip(0, 2**bits - 1)
        return 10 ** ((lowest_db + step_db * level) / 10)

    def with_error(self, rse: Floats) -> Floats:
        """Energies as a UE measures them for its report."""
        if not (self.settings.report and (error_db := self.settings.report.error_db)):
            return rse
        return rse * 10 ** (self.streams[Purpose.REPORT_ERROR].normal(0, error_db / 10, rse.shape))

    def collected(self, rse: Floats) -> Floats:
        """A sweep, (UE beams, BS beams), as the BS can collect it.

        It asks for as few pairs at a time as one report holds, so that none is left out.
        """
        if not (report := self.settings.report_form):
            return rse
        size = min(report.beams or rse.size, rse.size)
        padded = np.append(self.with_error(rse), np.full(-rse.size % size, np.nan))
        return report.of(padded.reshape(-1, size)).ravel()[: rse.size].reshape(rse.shape)
