"""The response between two ends that may each have several panels and polarisations."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, cast

import numpy as np

from beamscout.core.codebook.ports import port_weights
from beamscout.core.types import Array, Bools, Complexes, Floats
from beamscout.sim.antenna.panel import Panel
from beamscout.sim.antenna.polarization import coupling
from beamscout.sim.links.band import Band
from beamscout.sim.links.power_response import PowerResponse
from beamscout.sim.links.response import Response, Wavefronts
from beamscout.sim.links.spectrum import Spectrum
from beamscout.sim.paths import Paths
from beamscout.sim.protocol.burst import Burst

_PortPair = tuple[Panel, Panel, Array | float]
"""A UE port, a BS port, and what their elements multiply each path's gain by."""


class EndsResponse:
    """A `Response` for each pair of a UE port and a BS port."""

    def __init__(
        self,
        paths: Paths,
        scale: Floats | float,
        spectrum: Spectrum,
        wavefronts: Wavefronts,
        ends: tuple[Panel, Panel],
        earlier: "EndsResponse | None" = None,
        kind: type[Response] = Response,
    ) -> None:
        self.paths, self.spectrum, (self.ue, self.bs) = paths, spectrum, ends
        self.scale = scale
        """What the power and the fades multiply each path's gain by."""
        self.pairs: list[Response | PowerResponse] = []
        self._port_pairs: list[_PortPair] = (
            earlier._port_pairs
            if earlier and _look_alike(paths, earlier.paths)
            else list(_port_pairs(paths, *ends))
        )
        for index, (ue, bs, amplitude) in enumerate(self._port_pairs):
            gain = paths.gain * (scale * amplitude)
            if ue.end.has_patterns or bs.end.has_patterns:
                self.pairs.append(PowerResponse(gain, paths, spectrum.band, (ue, bs)))
                continue
            before = cast(Response, earlier.pairs[index]) if earlier else None
            self.pairs.append(kind(gain, spectrum, wavefronts, (ue, bs), before))

    def subcarriers(self, ue: Array, bs: Array) -> Complexes:
        """`g_k` for the beams of a burst, (slots, chains, subcarriers)."""
        return self._gathered(type(self.pairs[0]).subcarriers, ue, bs)

    def modes(self, ue: Array, bs: Array) -> Complexes:
        """(slots, chains, modes), whose sums of products are the subcarriers' mean products."""
        return self._gathered(type(self.pairs[0]).modes, ue, bs)

    @cached_property
    def snr_matrix(self) -> Floats:
        """`mean_k |g_k|²` of every codebook pair at one instant, (UE beams, BS beams)."""
        blocks, across = [pair.snr_matrix() for pair in self.pairs], len(self.bs.ports)
        if len(blocks) == 1:
            return blocks[0]
        return np.block([blocks[at : at + across] for at in range(0, len(blocks), across)])

    def is_between(self, ue: Panel, bs: Panel, band: Band) -> bool:
        return ue is self.ue and bs is self.bs and band is self.spectrum.band

    def entries(self, burst: Burst) -> tuple[int, int]:
        """As `Response.entries`. The pairs are read in turn, but each keeps its wavefronts."""
        per_slot, per_instant = self.pairs[0].entries(burst)
        return per_slot, per_instant * len(self.pairs)

    def _gathered(
        self, respond: Callable[[Any, Array, Array], Complexes], ue: Array, bs: Array
    ) -> Complexes:
        if len(self.pairs) == 1:
            return respond(self.pairs[0], ue, bs)
        parts = product(_by_port(self.ue, ue[:, None]), _by_port(self.bs, bs))
        return np.asarray(
            sum(
                respond(pair, ue_beams[:, 0], bs_beams) * is_used[..., None]
                for pair, ((ue_beams, at_ue), (bs_beams, at_bs)) in zip(
                    self.pairs, parts, strict=True
                )
                if (is_used := at_ue & at_bs).any()
            )
        )


def _port_pairs(paths: Paths, ue: Panel, bs: Panel) -> Iterator[_PortPair]:
    is_polarized, rays = (
        ue.settings.is_polarized or bs.settings.is_polarized,
        paths.rays_per_cluster,
    )

    def seen_by(
        end: Panel, towards: Floats
    ) -> Iterator[tuple[Panel, Floats | float, Floats | None]]:
        field = None
        for port in end.ports:
            if not port.is_second_polarization:
                amplitude = port.amplitude(towards, rays)
                field = port.field(towards) if is_polarized else None
            elif field is not None:
                # It has the first one's pattern, and is at right angles to it.
                field = field[..., ::-1] * (-1, 1)
            yield port, amplitude, field

    seen = seen_by(ue, paths.ue_direction), seen_by(bs, paths.bs_direction)
    for (ue_port, at_ue, ue_field), (bs_port, at_bs, bs_field) in product(*seen):
        amplitude: Array | float = at_ue * at_bs
        if ue_field is not None and bs_field is not None:
            amplitude = amplitude * coupling(ue_field, paths.polarization, bs_field)
        yield ue_port, bs_port, amplitude


def _look_alike(paths: Paths, other: Paths) -> bool:
    """Whether elements see no change, as after a fade or a Doppler shift."""
    return (
        paths.ue_direction is other.ue_direction
        and paths.bs_direction is other.bs_direction
        and paths.polarization is other.polarization
        and paths.rays_per_cluster == other.rays_per_cluster
    )


def _by_port(end: Panel, beams: Array) -> Iterator[tuple[Array, Bools]]:
    """Each port's own beams, and which of them count. Weights are those of the equivalent array."""
    ports, own = len(end.ports), end.ports[0].end
    if beams.ndim == 2:
        port, beams = np.divmod(beams, own.codebook.size)
        return ((beams, port == each) for each in range(ports))
    parts = port_weights(beams, own.array, ports) if ports > 1 else [beams]
    return ((weights, np.ones(beams.shape[:2], bool)) for weights in parts)
