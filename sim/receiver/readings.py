"""From the noise-free response to what the receiving end reads.

`y_k = g_k + wᴴn_k`, with unit noise power per antenna, and `RSE = mean_k |y_k|²`. Each kind of
draw has its own stream, used in slot order, so a burst reads the same however it is split.
"""

import numpy as np

from beamscout.core.codebook import Codebook
from beamscout.core.types import Array, Bools, Complexes, Floats
from beamscout.sim.links.pair_energies import energy
from beamscout.sim.links.ports import EndsResponse
from beamscout.sim.protocol.burst import Burst
from beamscout.sim.receiver.independent_noise import noncentral_energies
from beamscout.sim.receiver.shared_noise import chain_overlaps, psd_factor, wishart_energies
from beamscout.sim.settings.sections import LinkSettings
from beamscout.sim.streams import Purpose, Streams

FEW_CHAINS = 8
"""Up to here, comparing each pair of chains finds a repeated beam sooner than sorting does."""


class Receiver:
    def __init__(self, settings: LinkSettings, codebook: Codebook, streams: Streams) -> None:
        self.settings, self.codebook, self.streams = settings, codebook, streams

    def shares_noise(self, bs: Array) -> bool:
        """Whether, in any slot, two chains' beams may not be orthogonal."""
        return self.settings.noise == "drawn" and bool(np.count_nonzero(self._sharing_slots(bs)))

    def energies(self, snr: Floats) -> Floats:
        """RSEs with independent noise: `2K·RSE` is noncentral χ²(2K, 2K·SNR)."""
        if self.settings.noise == "mean":
            return self.quantised(snr + 1)
        return self.quantised(noncentral_energies(snr, self.settings.subcarriers, self.streams))

    def energies_sharing_noise(self, response: EndsResponse, burst: Burst) -> Floats:
        """RSEs where the chains' noise has covariance `WᴴW`."""
        count, sharing = self.settings.subcarriers, self._sharing_slots(burst.bs)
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
        step_db, bits = self.settings.step_db, self.settings.reading_bits
        if not step_db:
            return rse
        range_db = self.settings.reading_range_db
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

    def _sharing_slots(self, bs: Array) -> Bools:
        slots, chains = bs.shape[:2]
        if chains > 1 and (bs.ndim == 3 or not self.codebook.is_orthogonal):
            return np.ones(slots, bool)
        if chains > FEW_CHAINS:
            return (np.diff(np.sort(bs, axis=1), axis=1) == 0).any(axis=1)
        repeated, beams = np.zeros(slots, bool), bs.ravel()
        for gap in range(1, chains):
            # Neighbours in memory compare quickest, though some are in different slots.
            if len(same := (beams[gap:] == beams[:-gap]).nonzero()[0]):
                repeated[same[same % chains + gap < chains] // chains] = True
        return repeated
