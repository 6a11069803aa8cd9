"""Keys that take a value of either of two forms."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError, WrapValidator


def one_message(message: str) -> WrapValidator:
    """Refuses with this, where pydantic would give a message for each member of the union."""

    def checked(value: Any, handler: Any) -> Any:
        members = value if isinstance(value, list | tuple) else [value]
        with suppress(ValidationError):
            if not any(isinstance(member, bool) for member in members):
                return handler(value)
        raise ValueError(message)

    return WrapValidator(checked)
