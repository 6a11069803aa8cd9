"""An end with several panels or polarisations, shown to agents as one array and one codebook.

A *port* is one polarisation of one panel, and every beam uses a single port. Their codebooks are
stacked, so the grid of beams gains rows. An agent that models beams needs an array for that grid.
The *equivalent array* has as many rows as all the ports together, and gives each port its own share
of the vertical directions. A path that reaches two ports then looks like two paths, one in each
share. The mapping is unitary, so beams overlap on the equivalent array just as they really do.
"""

import numpy as np

from beamscout.core.array import AntennaArray, axis_steering
from beamscout.core.codebook import Codebook, DftCodebook, SteeredCodebook
from beamscout.core.types import Complexes


def stacked(codebook: Codebook, ports: int) -> Codebook:
    """One port's beams on each of `ports`: beam `b` of port `p` is number `p·size + b`."""
    shape, array = (ports * codebook.shape[0], codebook.shape[1]), codebook.array
    names = codebook.ids and tuple(f"{p}:{name}" for p in range(ports) for name in codebook.ids)
    if array is None:
        return Codebook(shape, ids=names)
    whole = AntennaArray(ports * array.rows, array.columns, array.spacing, vertical_spacing=0.5)
    has_critical_rows = array.rows == 1 or array.spacings[0] == 0.5
    if isinstance(codebook, DftCodebook) and codebook.shape[0] == array.rows and has_critical_rows:
        return DftCodebook(shape, whole, ids=names)
    panels = codebook.weights.reshape(-1, array.rows, array.columns)
    table = (_row_maps(array.rows, ports)[:, None] @ panels).reshape(-1, whole.elements)
    z, y = codebook.pointing(np.arange(codebook.size))
    within = (z * array.spacings[0] + 0.5) % 1 if array.rows > 1 else np.zeros_like(y)
    z = -1 + 2 * np.add.outer(np.arange(ports), within).ravel() / ports
    return SteeredCodebook(shape, whole, table, np.stack([z, np.tile(y, ports)]), ids=names)


def port_weights(weights: Complexes, array: AntennaArray, ports: int) -> Complexes:
    """Weights of the equivalent array, (..., elements), as those of each port: (ports, ..., n)."""
    panels = weights.reshape(-1, ports * array.rows, array.columns)
    parts = _row_maps(array.rows, ports).conj().swapaxes(1, 2)[:, None] @ panels
    return parts.reshape(ports, *weights.shape[:-1], array.elements)


def element_weights(array: AntennaArray, ports: int) -> Complexes:
    """Each real element alone, port after port, as weights of the equivalent array."""
    return np.kron(np.hstack(list(_row_maps(array.rows, ports))).T, np.eye(array.columns))


def _row_maps(rows: int, ports: int) -> Complexes:
    """(ports, ports·rows, rows). Each takes a port's DFT beams to its share of the whole's."""
    own, whole = (axis_steering(n, 0.5, -1 + 2 * np.arange(n) / n) for n in (rows, ports * rows))
    return whole.reshape(ports, rows, -1).swapaxes(1, 2) @ own.conj()
