"""What an agent is told: all that a real BS knows, and nothing about the channel."""

from dataclasses import dataclass

import numpy as np

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook
from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.core.report import Report
from beamscout.core.types import Floats

HIT_DB = 1.0
"""An answer within this much of the best pair is a hit."""
MAX_PAIRS = 4096**2
"""Scoring and completing hold a matrix of all beam pairs: 128 MiB each, at this size."""


@dataclass(frozen=True, eq=False)
class End:
    """The hardware of the UE or of the BS."""

    codebook: Codebook
    rf_chains: int = 1
    constant_modulus: bool = True
    phase_bits: int | None = None
    """The phase shifters' resolution. The codebook is already quantised to it."""
    port_codebook: Codebook | None = None
    """With several panels or polarisations: the beams of one. `codebook` then stacks them all, and
    its array is an equivalent one, as `beamscout.core.codebook.ports` describes."""

    @property
    def ports(self) -> int:
        """Panels times polarisations. Beam `b` is on port `b // (len(codebook) // ports)`."""
        return self.codebook.size // self.port_codebook.size if self.port_codebook else 1

    @property
    def has_patterns(self) -> bool:
        """Whether its beams are known only by their measured gain."""
        return isinstance(self.codebook, PatternCodebook)

    @property
    def is_known(self) -> bool:
        """Whether its beams' gains can be modelled, from weights or from measured patterns."""
        return self.codebook.array is not None or self.has_patterns

    @property
    def takes_weights(self) -> bool:
        return self.ports == 1 and not self.has_patterns

    @property
    def array(self) -> AntennaArray:
        """The nominal array. Raises `ValueError` where it is unknown, as on most measured scans."""
        if self.codebook.array is None:
            raise ValueError("this end's array is unknown")
        return self.codebook.array


@dataclass(frozen=True, eq=False)
class Task:
    """One alignment to make."""

    ue: End
    bs: End
    budget: int
    """The most pilot slots that this alignment may spend."""
    rng: np.random.Generator
    """The only source of randomness that keeps a study repeatable."""
    subcarriers: int = 64
    noise_power: float = 1.0
    """The mean RSE with no signal. It is 0 on measured scans, whose floor is unknown."""
    block_slots: int = 11_200
    feedback_slots: int = 0
    """What each round of feedback costs. On a downlink, that includes the report's delay."""
    rounds: int | None = None
    """The most rounds, if they are capped. The decision is one, and so is each probe after the
    first, so this is also the most probes."""
    block: int = 0
    """Which block of the trial this is. One agent object serves all of them."""
    reading_step_db: float = 0.0
    """The step to which readings are rounded; 0 if they are exact. Of a report, the coarser."""
    complex_samples: bool = False
    """Whether a probe may ask for the subcarriers' complex samples."""
    shaped_beams: bool = True
    """Whether a probe may give weights. Measured scans hold codebook beams only, and so does a
    link with several panels or polarisations at an end."""
    context: Floats | None = None
    """The link's side information, (features,), such as the UE's position, where there is any."""
    carrier_ghz: float | None = None
    """The carrier, at which weights and spacings are stated. Measured scans do not give it."""
    bandwidth_mhz: float | None = None
    """The band that the subcarriers span, likewise."""
    beam_squint: bool = False
    """Whether each subcarrier has the steering vector of its own frequency."""
    report: Report | None = None
    """On a downlink with reports, what comes back of each probe. A reading that it leaves out is
    given as 0, which says only that it was no stronger than those that came back."""

    @property
    def frequency_scales(self) -> Floats:
        """Each subcarrier's frequency over the carrier, or a single 1 if beams do not squint.

        On a subcarrier, a path at the cosines y and z acts as one at `scale·y` and `scale·z`.
        """
        if not (self.beam_squint and self.carrier_ghz and self.bandwidth_mhz):
            return np.ones(1)
        offsets_hz = subcarrier_offsets_hz(self.subcarriers, self.bandwidth_mhz)
        return 1 + offsets_hz / (self.carrier_ghz * 1e9)

    @property
    def shape(self) -> tuple[int, int]:
        """The RSE matrix's shape: UE beams, BS beams."""
        return self.ue.codebook.size, self.bs.codebook.size

    @property
    def why_codebook_only(self) -> str:
        """Ends a message about weights where there are no `shaped_beams`."""
        if self.ue.ports * self.bs.ports > 1:
            return "an end with several panels or polarisations has codebook beams only"
        if self.ue.has_patterns or self.bs.has_patterns:
            return "an end with measured patterns has those beams only"
        return "measured scans hold codebook beams only"

    @property
    def chains(self) -> int:
        """How many distinct codebook beams of the BS can be measured in one slot."""
        return min(self.bs.rf_chains, self.bs.codebook.size)

    @property
    def exhaustive_slots(self) -> int:
        return exhaustive_slots(self.ue, self.bs)


def exhaustive_slots(ue: End, bs: End) -> int:
    """`C_ue · ceil(C_bs / N_rf)`."""
    return ue.codebook.size * -(-bs.codebook.size // bs.rf_chains)


def subcarrier_offsets_hz(count: int, bandwidth_mhz: float) -> Floats:
    """`f_k = (k − K//2)·B/K`, from the carrier."""
    return (np.arange(count) - count // 2) * (bandwidth_mhz * 1e6 / count)
