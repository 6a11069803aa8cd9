"""Which of a matrix's axes are scans, UE beams and BS beams."""

from itertools import permutations

from beamscout.formats.axes import spread
from beamscout.formats.doubts import as_yaml
from beamscout.formats.scans.matrix_ids import Matrix
from beamscout.formats.scans.names import axis_in, shared_stem
from beamscout.formats.scans.options import Axis, Request

AXES: list[Axis] = ["scan", "ue", "bs"]
MANY_ROWS, MANY_COLUMNS = 100, 257
"""So many could as well be sweeps as beams, unless the matrix is square."""

Axes = list[Axis | None]
"""`None` stands for an axis of length 1 that means nothing, as beside a single column."""


def matrix_axes(matrix: Matrix, request: Request) -> Axes:
    """By the user's word, the file's names, the stated arrays, and last by convention."""
    shape, sizes = matrix.values.shape, request.sizes
    if request.form.axes:
        return _spread(request.form.axes, shape, request)
    if len(shape) == 2 and (named := named_axes(matrix)):
        return named
    is_vector = len(shape) == 1 or (len(shape) == 2 and shape[1] == 1 < shape[0])
    usual = AXES[-1:] if is_vector else AXES[-len(shape) :]
    choices = [usual] if _fits(usual, shape, sizes) else _fitting(usual, shape, sizes)
    if len(choices) > 1:
        options = request.option("axes", *choices)
        request.doubt(f"the shape {shape} fits the stated beams in several ways; add {options}")
    axes = choices[0] if choices else usual
    if axes == usual and not is_vector:
        axes = _doubt_sweeps(matrix, usual, request)
    return _spread(axes, shape, request)


def named_axes(matrix: Matrix) -> Axes | None:
    """From a corner such as `bs_beam`, or from ids such as `UE 0`."""
    rows = next(filter(None, map(axis_in, matrix.titles[:1])), None)
    rows = rows or axis_in(shared_stem(matrix.row_ids or []))
    columns = next(filter(None, map(axis_in, matrix.titles[1:])), None)
    columns = columns or axis_in(shared_stem(matrix.column_ids or []))
    if rows == columns:
        return None
    rows = rows or ("ue" if columns == "bs" else "bs")
    return [rows, columns or ("ue" if rows == "bs" else "bs")]


def _fits(axes: list[Axis], shape: tuple[int, ...], sizes: dict[str, int]) -> bool:
    lengths = dict[str, int](zip(axes, shape, strict=False))
    if len(axes) == 1 and len(sizes) == 2:
        return sizes[axes[0]] == shape[0]
    return all(lengths.get(end, 1) == size for end, size in sizes.items())


def _fitting(usual: list[Axis], shape: tuple[int, ...], sizes: dict[str, int]) -> list[list[Axis]]:
    """Every other reading under which the stated arrays have their numbers of beams."""
    others = (list(each) for each in permutations(AXES, len(usual)) if each != ("scan",))
    return [each for each in others if _fits(each, shape, sizes)]


def _doubt_sweeps(matrix: Matrix, usual: list[Axis], request: Request) -> list[Axis]:
    *_, rows, columns = shape = matrix.values.shape
    other: list[Axis]
    if rows == columns or rows == 1:
        return usual
    if rows >= MANY_ROWS and rows != request.sizes.get("ue"):
        what, other = f"{rows:,} rows", ["scan", "bs"] if len(shape) == 2 else ["ue", "scan", "bs"]
    elif columns >= MANY_COLUMNS and columns != request.sizes.get("bs") and not matrix.column_ids:
        what = f"{columns:,} columns"
        other = ["bs", "scan"] if len(shape) == 2 else ["ue", "bs", "scan"]
    else:
        return usual
    sweeps, beams = (request.option("axes", each) for each in (other, usual))
    request.doubt(
        f"its {what} could be sweeps or beams; add {sweeps} for sweeps, or {beams} for beams"
    )
    return other


def _spread(axes: list[Axis], shape: tuple[int, ...], request: Request) -> Axes:
    """`axes` over the axes of `shape`, of which the last ones of length 1 may go unnamed."""
    if not (ways := list(spread(axes, shape))):
        raise request.error(f"the shape {shape} does not fit the axes {as_yaml(axes)}")
    return ways[-1]
