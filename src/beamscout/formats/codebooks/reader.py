"""Read a codebook from any of the forms that people keep one in."""

from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from beamscout.core.array import AntennaArray
from beamscout.core.codebook import Codebook, Ids
from beamscout.core.errors import suggestion
from beamscout.core.types import Array, Floats
from beamscout.formats.account import account, counted
from beamscout.formats.binary import array_shapes, is_binary, main_arrays, read_array
from beamscout.formats.codebooks import angles, labels, ns3, tables
from beamscout.formats.codebooks.axes import beam_grid
from beamscout.formats.codebooks.digit_strings import read_digit_strings
from beamscout.formats.codebooks.options import MAX_BEAMS, CodebookFormat
from beamscout.formats.codebooks.source import Source, Stored
from beamscout.formats.doubts import option
from beamscout.formats.files import read_lines
from beamscout.formats.tables.reader import read_table
from beamscout.formats.tables.table import Label, Table, distinct_labels
from beamscout.formats.tables.workbook import is_workbook, sheet_lines

MODULUS_TOLERANCE = 1e-2
"""How far a file's moduli may differ and count as constant: weights are often printed short."""


def read_codebook(
    file: Path,
    array: AntennaArray,
    options: CodebookFormat | None = None,
    constant_modulus: bool = False,
) -> Codebook:
    """A file's beams. Phases that rise along the array point towards +y.

    Whatever the file and the options leave in doubt is refused, with the options that settle it.
    With `constant_modulus`, so are beams whose weights differ in amplitude.
    """
    with Source(file, array, options or CodebookFormat()) as source:
        codebook = _read(source)
        if constant_modulus:
            codebook = _evened_out(source, codebook)
    rows, columns = codebook.shape
    beams = f"{rows} × {columns} beams" if rows > 1 else counted(columns, "beam")
    size = f"{beams} of {counted(array.elements, 'element')}"
    names = "counted from 0" if codebook.ids is None else "ids from the file"
    account(file, ", ".join([size, *source.notes, names]))
    return codebook


def _read(source: Source) -> Codebook:
    file, options = source.file, source.options
    if is_binary(file):
        return _by_weights(source, _variable(source))
    if options.variable and not is_workbook(file):
        raise source.error("a text file has no variables, so leave out `variable`")
    text = sheet_lines(file, options.variable, ()) if is_workbook(file) else read_lines(file)
    ns3.refuse_wigig(source, text)
    if stored := ns3.read_mmwave(source, text) or read_digit_strings(source, text):
        return _by_weights(source, stored)
    table = read_table(file, sheet=options.variable).without_empty_cells()
    numbered = tables.numbered_columns(table)
    if options.columns or (table.names and len(numbered) < 2 and not options.axes):
        if columns := angles.angle_columns(source, table):
            return _by_angles(source, table, *angles.directions(source, table, columns))
        has_one_element = numbered and source.array.elements == 1
        if not has_one_element and not table.matching(labels.ELEMENT):
            raise angles.unnamed(table, columns)
    return _by_weights(source, tables.stored_in(source, *labels.framed(source, table)))


def _variable(source: Source) -> Stored:
    """The array that is named, or else the only matrix beside vectors and scalars."""
    name, shapes = source.options.variable, array_shapes(source.file)
    if name is None:
        found = main_arrays(shapes)
        fitting = [name for name in found if source.array.elements in shapes[name]] or found
        if not found:
            raise source.error("it holds no array")
        if len(found) > 1:
            held = ", ".join(f"{name} {shapes[name]}" for name in found)
            source.doubt(f"it holds {held}; add {option('variable', *fitting)}")
        name = fitting[0]
    values = read_array(source.file, name)
    if len(shapes) > 1:
        source.notes.append(f"variable {name}")
    kind = values.dtype.kind if isinstance(values, np.ndarray) and values.size else ""
    if kind == "U" and (codes := read_digit_strings(source, values.ravel().tolist())):
        return codes
    if kind not in ("i", "u", "f", "c"):
        raise source.error(f"{name} is empty, or is not a plain array of numbers")
    return Stored(values)


def _by_weights(source: Source, stored: Stored) -> Codebook:
    if not (finite := np.isfinite(stored.values)).all():
        place = np.argwhere(~finite)[0].tolist()
        line = None if stored.lines is None else int(stored.lines[place[0]])
        raise source.error(f"the value at index {place} is NaN or infinite", line)
    weights, axes = beam_grid(source, stored)
    source.notes.append(f"axes [{', '.join(axes)}]")
    names = stored.labels[axes.index("beam")] if len(axes) == 2 and "beam" in axes else None
    if (void := ~weights.any(axis=-1).ravel()).any():
        beam = int(void.argmax())
        line = None if stored.lines is None or axes[0] != "beam" else int(stored.lines[beam])
        raise source.error(f"beam {beam}'s weights are all zero", line)
    if source.options.conjugate:
        weights = weights.conj()
    return Codebook.from_weights(source.array, *_picked(source, weights, names))


def _by_angles(source: Source, table: Table, y: Floats, z: Floats) -> Codebook:
    side = labels.name_column(table)
    names = None if side is None else distinct_labels(table, side)
    sign = -1 if source.options.conjugate else 1
    cosines, ids = _picked(source, sign * np.stack([y, z], axis=-1), names)
    return Codebook.steered(source.array, cosines[..., 0], cosines[..., 1], ids)


def _picked(source: Source, grid: Array, names: list[Label] | None) -> tuple[Array, Ids | None]:
    """The beams of a grid that `beams` picks, in that order, by name or by pattern; or all."""
    beams = grid.reshape(-1, grid.shape[-1])
    if source.options.beams:
        names = names or list(range(len(beams)))
        texts, rows = [str(name) for name in names], dict[int, Label]()
        for pattern in map(str, source.options.beams):
            found = [i for i, t in enumerate(texts) if t == pattern or fnmatchcase(t, pattern)]
            if not found:
                cause = f"no beam is called '{pattern}'; {suggestion(pattern, texts[:200])}"
                raise source.error(cause)
            rows |= {i: names[i] for i in found}
        source.notes.append(f"picked from {len(beams)}")
        grid = beams = beams[list(rows)]
        names = list(rows.values())
    if len(beams) > MAX_BEAMS:
        raise source.error(f"its {len(beams):,} beams are past the limit of {MAX_BEAMS:,}")
    return grid, None if names is None else tuple(names)


def _evened_out(source: Source, codebook: Codebook) -> Codebook:
    """Weights of one amplitude. A small ripple is the file's rounding, which no hardware makes."""
    root = source.array.elements**0.5
    ripple = np.abs(np.abs(codebook.weights) * root - 1).max(axis=1)
    if ripple.max() > MODULUS_TOLERANCE:
        beam = codebook.id_of(int(ripple.argmax()))
        source.doubt(
            f"beam {beam}'s weights differ in amplitude; give this end `constant_modulus: false`"
        )
    return codebook.with_weights(np.exp(1j * np.angle(codebook.weights)) / root)
