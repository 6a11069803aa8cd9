"""Each read of a user's file says in one line how the file was understood."""

import logging
from os import PathLike

log = logging.getLogger("beamscout.formats")


def account(file: str | PathLike[str], text: str) -> None:
    """Say what was read, such as "20 × 20 beams, ids from the file, 78 readings, dBm".

    The command line prints it. A program sees it on the logger `beamscout.formats`, at INFO.
    """
    log.info("%s: %s", file, text)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
