"""Writing a matrix over beam pairs, in the format that its file's name asks for."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from beamscout.core.errors import InputError
from beamscout.core.output import Output
from beamscout.formats.files import naming
from beamscout.formats.tables.table import Label
from beamscout.study.analysis.export import write_rows

SUFFIXES = (".csv", ".txt", ".json", ".npy", ".npz", ".mat")
DIGITS = 12
"""Enough for any reading, and too few to show the rounding of a trip from dB and back."""


def check_suffix(file: Path) -> None:
    if file.suffix.lower() not in SUFFIXES:
        raise InputError.at(file, None, f"a matrix is written as {', '.join(SUFFIXES)}")


def write_matrix(
    file: Path, matrix: pd.DataFrame, name: str, about: dict[str, Any], output: Output
) -> None:
    """`name` is a table's corner, or a variable. Only `.npy` has no ids; only JSON has `about`.

    `output` is that of the file's folder.
    """
    check_suffix(file)
    suffix, values = file.suffix.lower(), matrix.to_numpy()
    ue, bs = ([_as_number(each) for each in ids] for ids in matrix.axes)
    arrays = {name: values, "ue_ids": np.array(ue), "bs_ids": np.array(bs)}
    with naming(file):
        if suffix in (".csv", ".txt"):
            rounded = ([float(f"{value:.{DIGITS}g}") for value in row] for row in values)
            rows = ([beam, *row] for beam, row in zip(ue, rounded, strict=True))
            write_rows(output, file.name, [name, *bs], rows)
            return
        with output.binary(file.name) as stream:
            if suffix == ".json":
                # JSON has no -inf, which is a reading of no power in dB.
                finite = matrix.astype(object).where(np.isfinite(values), None).to_numpy().tolist()
                stream.write(
                    json.dumps(about | {"ue_ids": ue, "bs_ids": bs, name: finite}).encode()
                )
            elif suffix == ".npy":
                np.save(stream, values)
            elif suffix == ".npz":
                np.savez(stream, allow_pickle=False, **arrays)
            else:
                from scipy.io import savemat

                savemat(stream, arrays)


def _as_number(label: Label) -> Any:
    """An angle such as -1.4 is written as the number that it is, and not guarded as text."""
    is_angle = isinstance(label, str) and re.fullmatch(r"-?\d+\.\d*[1-9]", label)
    return float(label) if is_angle else label
