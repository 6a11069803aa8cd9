"""From each beam's own samples to one grid of angles, and its mean gain."""

from dataclasses import replace

import numpy as np

from beamscout.core.codebook.patterns import PatternCodebook
from beamscout.core.types import Floats
from beamscout.formats.binary import MAX_NUMBERS
from beamscout.formats.codebooks.options import MAX_BEAMS
from beamscout.formats.doubts import Doubts
from beamscout.formats.patterns.options import Unit
from beamscout.formats.patterns.samples import Samples


def on_one_grid(beams: list[Samples], unit: Unit, doubts: Doubts) -> PatternCodebook:
    """Every beam at every angle that any was measured at. Gaps within a cut are interpolated."""
    for number, beam in enumerate(beams):
        name = number if beam.name is None else beam.name
        if len(np.unique(beam.azimuth[~np.isnan(beam.values)])) < 2:
            raise doubts.error(f"beam {name} has gains at fewer than two azimuths")
        angles, counts = np.unique(beam.azimuth + 1j * beam.zenith, return_counts=True)
        if counts.max() > 1:
            cause = f"beam {name} has two gains at azimuth {angles[counts.argmax()].real:g}°"
            raise doubts.error(f"{cause}; name the beam's or the zenith's column with `columns`")
    beams = [_measured(beam, unit) for beam in beams]
    azimuths = np.unique(np.concatenate([beam.azimuth for beam in beams]))
    zeniths = np.unique(np.concatenate([beam.zenith for beam in beams]))
    if len(beams) > MAX_BEAMS or len(beams) * azimuths.size * zeniths.size > MAX_NUMBERS // 8:
        cause = f"{len(beams):,} beams on {zeniths.size:,} × {azimuths.size:,} angles are past the"
        raise doubts.error(f"{cause} limits of {MAX_BEAMS:,} beams and {MAX_NUMBERS // 8:,} gains")
    # A gap at the back that is no wider than the steps elsewhere is one more step.
    step = max(np.diff(np.unique(beam.azimuth)).max() for beam in beams)
    gap = 360 - np.ptp(azimuths)
    is_round = gap <= 1.01 * step and step < 180
    azimuths = np.append(azimuths, azimuths[0] + 360) if is_round and gap > 0 else azimuths
    gains = np.full((len(beams), len(zeniths), len(azimuths)), min(b.values.min() for b in beams))
    for table, beam in zip(gains, beams, strict=True):
        for row in np.searchsorted(zeniths, np.unique(beam.zenith)):
            order = np.flatnonzero(beam.zenith == zeniths[row])
            order = order[np.argsort(beam.azimuth[order])]
            ends = {"period": 360} if is_round else dict.fromkeys(("left", "right"), table[row, 0])
            table[row] = np.interp(azimuths, beam.azimuth[order], beam.values[order], **ends)
        if len(np.unique(beam.zenith)) < len(zeniths):
            raise doubts.error("every beam must be measured at the same zeniths")
    return PatternCodebook((1, len(beams)), azimuths, zeniths, gains)


def _measured(beam: Samples, unit: Unit) -> Samples:
    """The samples that have a value, as linear gains."""
    kept = ~np.isnan(beam.values)
    values = beam.values[kept] if unit == "linear" else 10 ** (beam.values[kept] / 10)
    return replace(beam, azimuth=beam.azimuth[kept], zenith=beam.zenith[kept], values=values)


def mean_gain(codebook: PatternCodebook) -> float:
    """Over the beams, and over the solid angle that was measured."""
    across, down = _widths(codebook.azimuths_deg), _widths(codebook.zeniths_deg)
    weights = np.outer(down * np.maximum(np.sin(np.radians(codebook.zeniths_deg)), 1e-9), across)
    return float(np.average(codebook.gains.mean(axis=0), weights=weights))


def _widths(angles: Floats) -> Floats:
    if len(angles) == 1:
        return np.ones(1)
    return np.diff(np.r_[angles[0], (angles[1:] + angles[:-1]) / 2, angles[-1]])
