"""Sionna RT's `Paths` objects. Sionna itself is never imported: the caller has it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.formats.tracers.rays import ImportOptions, Rays, ranges_m

SOURCE = Path("Sionna paths")
"""Stands for a file's name in messages."""


def read_sionna(paths: Any, options: ImportOptions, step: int, steps: int) -> Iterator[Rays]:
    if not hasattr(paths, "cir"):
        raise InputError(
            f"expected the Paths of Sionna RT's PathSolver, not {type(paths).__name__}"
        )
    # `paths.a` lacks the carrier's phase, and normalised delays would take part of it out again.
    gain, delay_s = paths.cir(normalize_delays=False, out_type="numpy")
    receivers, rx_antennas, transmitters, tx_antennas, count, _ = gain.shape
    if rx_antennas * tx_antennas > 1 and not (rx_antennas == tx_antennas == 2 and _is_vh(paths)):
        raise InputError(
            "the paths were traced with several antennas or polarisations at an end; trace with "
            'one antenna at each, both "V" or both "VH", and state the arrays in the scenario'
        )
    shape = receivers, transmitters, count
    # VV, and then VH, HV and HH if they were traced.
    gain = gain[..., 0].transpose(1, 3, 0, 2, 4).reshape(-1, *shape)
    delay_s = _per_link(delay_s, paths)
    angles = paths.phi_t, paths.theta_t, paths.phi_r, paths.theta_r
    with np.errstate(divide="ignore"):
        polar = np.stack([20 * np.log10(np.abs(gain), dtype=float), np.angle(gain, deg=True)], 1)
    values = np.stack(
        [*polar[0], delay_s, *(np.degrees(_per_link(angle.numpy(), paths)) for angle in angles)]
    )
    # Sionna has no public name for the carrier of `Paths`, and holds it in single precision.
    stated = _numpy(paths, "_frequency")
    carrier_hz = options.carrier_hz(
        SOURCE, None if stated is None else float(f"{stated.item():.7g}")
    )
    sources, targets = _numpy(paths, "sources"), _numpy(paths, "targets")
    points_m = _points_m(paths)
    names = list(map(str, range(receivers)))
    for tx in range(transmitters):
        # Sionna pads with paths of no gain and a delay of −1.
        rx, path = np.nonzero((delay_s[:, tx] >= 0) & gain[:, :, tx].any(axis=0))
        ranges = np.full((2, len(rx)), np.nan)
        if not (points_m is None or sources is None or targets is None):
            ranges = ranges_m(sources[:, tx], points_m[rx, tx, path], targets.T[rx])
        own = np.vstack([values[:, rx, tx, path], ranges, *polar[1:, :, rx, tx, path]])
        yield Rays(
            SOURCE,
            str(tx),
            names,
            own,
            rx,
            step,
            steps,
            carrier_hz=carrier_hz,
            tx_m=None if sources is None else sources[:, tx],
            rx_m=None if targets is None else targets.T,
        )


def _is_vh(paths: Any) -> bool:
    """Whether each end has one antenna, whose first pattern is vertical and second horizontal."""
    for name in ("tx_array", "rx_array"):
        array = getattr(paths, name, None)
        if array is None or len(patterns := array.antenna_pattern.patterns) != 2:
            return False
        number = type(paths.theta_t.array)
        fields = [
            [complex(p.real[0], p.imag[0]) for p in f(number(1), number(1))] for f in patterns
        ]
        if not np.allclose(fields, fields[0][0] * np.eye(2), atol=1e-5):
            return False
    return True


def _per_link(values: Floats, paths: Any) -> Floats:
    """(receivers, transmitters, paths, …). Without a synthetic array, each antenna has a copy."""
    return values if getattr(paths, "synthetic_array", True) else values[:, 0, :, 0]


def _points_m(paths: Any) -> Floats | None:
    """Each path's points of interaction, (receivers, transmitters, paths, depth, 3)."""
    vertices, kinds = _numpy(paths, "vertices"), _numpy(paths, "interactions")
    if vertices is None or kinds is None:
        return None
    # An interaction of kind 0 is padding.
    points = np.where(kinds[..., None] == 0, np.nan, vertices)
    return _per_link(np.moveaxis(points, 0, -2), paths)


def _numpy(paths: Any, name: str) -> Floats | None:
    """Points come as (3, count)."""
    return getattr(paths, name).numpy() if hasattr(paths, name) else None
