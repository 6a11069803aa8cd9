"""A path table that is given as a DataFrame becomes a file, so that its study can run again."""

import hashlib
import sys
from functools import cache
from pathlib import Path
from typing import Any

from beamscout.core.output import Output, temporary_folder
from beamscout.formats.files import naming

FILE_KEYS = ("file", "channel.file")
_temporary_folder = cache(temporary_folder)


def with_saved_tables(value: Any, out: Path | None, key: str = "") -> Any:
    """A copy of a scenario's data, with a file's name in place of each channel's DataFrame."""
    if isinstance(value, dict) and not key.startswith("agents"):
        return {name: with_saved_tables(item, out, str(name)) for name, item in value.items()}
    if key in FILE_KEYS and isinstance(value, list):
        return [with_saved_tables(item, out, key) for item in value]
    pandas = sys.modules.get("pandas")
    if key not in FILE_KEYS or not (pandas and isinstance(value, pandas.DataFrame)):
        return value
    # An index with names is data, as after `set_index("link")`. Any other only numbers the rows.
    content = value.to_csv(index=all(value.index.names), lineterminator="\n").encode()
    # Named by its content, the file can replace nothing but itself.
    file = (out or _temporary_folder()) / f"table-{hashlib.sha256(content).hexdigest()[:12]}.csv"
    if not file.exists():
        with naming(file), Output(file.parent).binary(file.name) as stream:
            stream.write(content)
    return str(file.resolve())
