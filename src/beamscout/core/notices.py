"""Messages on standard error, and remarks that a user needs to read only once, whichever process
makes them."""

import sys
from collections.abc import Callable


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


deliver: Callable[[str], None] = say
"""A worker replaces this, so that its study's process says what all of its workers notice."""
_said: set[str] = set()


def say_once(notice: str) -> None:
    if notice not in _said:
        _said.add(notice)
        deliver(notice)
