"""Which row and column of a codebook's table are labels, and not values."""

import re

from beamscout.formats.codebooks.source import Source
from beamscout.formats.doubts import option
from beamscout.formats.options import Ids
from beamscout.formats.tables.dialect import REAL, is_number, is_word, name_key
from beamscout.formats.tables.table import Label, Table

_ID = r"(label|name|id|index|idx|no|number)?"
BEAM = re.compile(rf"(beam|sector|codeword|cw){_ID}")
ELEMENT = re.compile(rf"(ant(enna)?|el(em(ent)?)?){_ID}")
NAME_COLUMN = re.compile(rf"{BEAM.pattern}|{_ID}")


def framed(source: Source, table: Table) -> tuple[Table, int | None]:
    """The table with a first row of ids as its header, and the column that labels its rows."""
    ids = source.options.ids
    if table.names:
        elements = table.matching(ELEMENT)
        if elements and table.matching(BEAM):
            raise table.header_error(
                "a row for each element of each beam is not read; "
                "give each beam a row, and each element a column such as Ant1, Ant2, …"
            )
        side = elements[0] if elements else name_column(table)
        return table, 0 if side is None and ids in (True, "column") else side
    table = table.without_margins()
    top, left = table.edges()
    corner, key = str(top[0]), name_key(str(top[0]))
    words = [is_word(str(label)) for label in left]
    is_heading = words[0] and (
        NAME_COLUMN.fullmatch(key) or ELEMENT.fullmatch(key) or not any(words[1:])
    )
    if ids is None and len(table) > 1 and (is_heading or corner == ""):
        if corner == "" and not all(len(set(line)) == len(line) for line in (top, left)):
            raise table.error(0, "column 1 is empty")
        ids = True
    elif ids is None:
        ids = _unstated_ids(source, top, left, words[0])
    if ids in (True, "row"):
        if len(table) == 1:
            raise table.header_error("the table has no rows below its ids")
        table = table.headed_by(top)
    return table, 0 if ids in (True, "column") or words[0] else None


def name_column(table: Table) -> int | None:
    """The column called a name or an id; of several, one of words beats a bare index."""
    found = table.matching(NAME_COLUMN)
    return min(found, key=lambda i: is_number(str(table.cells[i].iloc[0])), default=None)


def _unstated_ids(source: Source, top: list[Label], left: list[Label], has_names: bool) -> Ids:
    """By convention there are none. A first row or column that could be ids is a doubt."""
    elements, rows, columns = source.array.elements, len(left), len(top) - has_names
    if rows > 1 and _count(top[1:]) and (has_names or _count(left[1:])):
        found: Ids = True
    elif has_names or min(rows, columns) == 1:
        return False
    elif _could_be_ids(left, top, elements):
        found = "column"
    elif _could_be_ids(top, left, elements):
        found = "row"
    else:
        return False
    if elements not in (rows - (found != "column"), len(top) - (found != "row")):
        return False
    what = "row and column" if found is True else found
    source.doubt(f"the first {what} could be ids or values; add {option('ids', found, False)}")
    return found


def _could_be_ids(line: list[Label], across: list[Label], elements: int) -> bool:
    """Whether a first row or column counts, or is one line too many and could be angles."""
    if _count(line) and elements in (len(line), len(across) - 1):
        return True
    if len(across) != elements + 1 or len(set(line)) < len(line):
        return False
    # If it were a beam, it would start at the same phase as the others, as a rule.
    return all(map(_is_real, line)) and (len(line) != elements or len(set(across)) > 1)


def _count(line: list[Label]) -> bool:
    return len(line) > 1 and line in ([*range(len(line))], [*range(1, len(line) + 1)])


def _is_real(label: Label) -> bool:
    return REAL.fullmatch(str(label)) is not None
