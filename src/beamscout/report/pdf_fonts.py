"""Embedding fonts in a PDF quickly."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SHAPING_TABLES = ["GSUB", "GPOS", "GDEF", "MATH", "kern"]


@contextmanager
def without_shaping_tables() -> Iterator[None]:
    """Leave a font's tables of ligatures and kerning out of the PDFs that are saved meanwhile.

    A PDF states each glyph and its place, so no viewer reads those tables, and cutting them down
    to the glyphs in use is most of the time of saving. Matplotlib has no setting for this, so it
    is handed other defaults of fontTools.
    """
    from fontTools import subset

    usual = subset.Options

    def options(**given: Any) -> Any:
        chosen = usual(**given)
        chosen.drop_tables += SHAPING_TABLES
        return chosen

    subset.Options = options
    try:
        yield
    finally:
        subset.Options = usual
