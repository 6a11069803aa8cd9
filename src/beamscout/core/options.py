"""The base of everything that a scenario can set."""

import ast
import inspect
import os
import re
import textwrap
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    GetJsonSchemaHandler,
    ValidationInfo,
    field_validator,
)


class Options(BaseModel):
    """Validated settings. The docstring under a field is its help text and its schema entry."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: GetJsonSchemaHandler) -> Any:
        """Pydantic can read the docstrings itself, but does so on import, which slows every run."""
        schema, docstrings = handler(core_schema), dict[str, str]()
        for kind in reversed(cls.__mro__):
            if issubclass(kind, Options):
                docstrings |= _field_docstrings(kind)
        for name, item in handler.resolve_ref_schema(schema)["properties"].items():
            if text := docstrings.get(name):
                item["description"] = text
        return schema

    @field_validator("*", mode="before")
    @classmethod
    def _read_nulls_and_booleans(cls, value: Any, info: ValidationInfo) -> Any:
        """An empty section means its defaults, and `true` is no number."""
        annotation = cls.model_fields[info.field_name or ""].annotation
        if value is None and isinstance(annotation, type) and issubclass(annotation, Options):
            return {}
        if isinstance(value, bool) and not re.search("bool|(?<!=)True", str(annotation)):
            raise ValueError(f"cannot be {str(value).lower()}")
        return value


@cache
def _field_docstrings(kind: type) -> dict[str, str]:
    """Those of a class's own fields, where its source can be found."""
    try:
        definition: Any = ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0]
    except (OSError, TypeError):
        return {}
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found


def _existing_file(path: Path) -> Path:
    if "\0" in str(path):
        raise ValueError("cannot hold a NUL character, which is what \\0 means in double quotes")
    resolved = Path(os.path.realpath(os.path.expanduser(path)))
    if not os.path.isfile(resolved):
        raise ValueError(f"there is no file {resolved}")
    return resolved


InputFile = Annotated[Path, AfterValidator(_existing_file)]
"""A file that must exist. Name the field `file`, and a scenario's folder is searched for it."""
