"""What a name states: the unit in `RSRP (dBm)`, and the axis in `ue_beam` or `BS 7`."""

import re
from collections.abc import Iterable

from beamscout.formats.scans.options import Axis, Unit
from beamscout.formats.tables.dialect import name_key

UNIT_WORDS: dict[Unit, str] = {
    "loss_db": "(path)?loss(es)?|pl|attenuation",
    "dbm": "dbm",
    "db": "db|dbi|dbfs|dbw",
    "linear": "rse|lin|linear|[munp]w|watts?",
}
_BEAM = "(beams?|sectors?|angles?|azimuth)?(ids?|idx|index)?(deg)?"
AXIS_NAMES: dict[Axis, str] = {
    "ue": f"ue{_BEAM}",
    "bs": f"(bs|gnb){_BEAM}",
    "scan": "(scan|sweep|sample|snapshot|time|timestamp)(s|ms|id|idx|index|no|nr|num|number)?",
}


def unit_in(name: str) -> Unit | None:
    spaced = re.sub(r"(?<=[a-zA-Z]{2})(?=dB|Db|Loss)", " ", name)
    words = re.findall("[a-z]+", spaced.lower())
    for unit, pattern in UNIT_WORDS.items():
        if any(re.fullmatch(pattern, word) for word in words):
            return unit
    return None


def axis_in(name: str) -> Axis | None:
    """A corner such as `UE \\ BS` names the rows first."""
    key = name_key(re.split(r"[\\/]", name)[0])
    return next((axis for axis, form in AXIS_NAMES.items() if re.fullmatch(form, key)), None)


def stem(name: object) -> str:
    """A name without its numbers, which is what `Beam 1` and `Beam 2` share."""
    return re.sub(r"[-+−]?\d+([.,]\d+)?", " ", str(name)).strip()


def shared_stem(names: Iterable[object]) -> str:
    stems = {stem(name) for name in names}
    return stems.pop() if len(stems) == 1 else ""
