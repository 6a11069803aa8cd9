"""A study's scenario as it runs on another machine, and the files that must go with it.

It is worked out from the stored record alone, so that it serves the results of any version.
"""

import glob
import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import Node, ScalarNode

from beamscout.core.output import file_digest
from beamscout.report.page.file_layout import layout
from beamscout.study.analysis.results import Results
from beamscout.study.scenario.bundled_data import CREDITS, bundled_file
from beamscout.study.scenario.document import nodes_under
from beamscout.study.scenario.file_names import AGENT_AT_PATH, files_in
from beamscout.study.storage.record import StudyRecord

SCENARIO, OUT = "scenario.yaml", "again"
COMMAND = f"beamscout run {SCENARIO} --out {OUT}"
TAKEN_NAMES = {SCENARIO, OUT, *CREDITS}
"""Were a user's file left out under a bundled file's name, the bundled one would be read."""
PROSE_KEYS = ("name", "description", "label")
CLASS_IN_MODULE = re.compile(r"([\w.]+):([\w.]+)")
OUTSIDE_PATH = re.compile(r"(~?/|\.\./).*\w/?")
FOLDERS = re.compile(r"""(?<![\w.:/<])(?:(?:\.\.|~|/[^/'"\s]+)/|[A-Z]:\\)(?:[^/\\'"\s]*[/\\])*""")
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class Portable(NamedTuple):
    scenario: str
    needed: dict[str, str]
    """Where each file goes, from the scenario's folder, and its SHA-256 if that is known."""
    bundled: dict[str, str]
    installed: dict[str, str]
    """The files of users' classes that are in an installed package."""
    unsaved: list[str]
    """Classes that were passed from a script or a notebook. The scenario expects `Class.py`."""

    @property
    def digests(self) -> dict[str, str]:
        files = self.bundled | self.needed | self.installed
        return {name: digest for name, digest in files.items() if digest}


def portable(results: Results) -> Portable:
    record, stored = results.record, results.store.file
    folder = stored.parent.resolve() if stored else Path.cwd()
    digests = {_absolute(name, folder): digest for name, digest in record.inputs.items()}
    installed = {file for file in digests if file.suffix == ".py" and _in_library(file)}
    yaml = YAML(typ="safe", pure=True)
    named = set(files_in(yaml.load(record.scenario)))
    nodes = list(_values(yaml.compose(record.scenario)))
    # A name is stored as relative only if the results lie under the working folder.
    is_under = any(not Path(x).is_absolute() and x not in CREDITS for x in record.inputs)
    paths = _Paths(folder, named, digests.keys() - installed, [folder, *folder.parents] * is_under)
    found = {node.value: paths.of(node.value) for node in nodes}
    mentions = {text: mention for text, mention in found.items() if mention}
    files = {*digests, *(path for path, _ in mentions.values())}
    bundled = {file for file in files if _is_bundled(file, digests.get(file))}
    names = layout(files - bundled - installed, digests, TAKEN_NAMES)
    names |= {file: file.name for file in bundled}
    renamed = {text: names[path] + ending for text, (path, ending) in mentions.items()}
    unsaved = {x: x.partition(":")[2].split(".")[0] for x in found if x.startswith("__main__:")}
    renamed |= {text: text.replace("__main__", f"{name}.py", 1) for text, name in unsaved.items()}
    unhashed = {x: "" for x, ending in mentions.values() if not (ending or glob.has_magic(str(x)))}
    needed = {x: digest for x, digest in (unhashed | digests).items() if x in names}
    return Portable(
        _rewritten(record.scenario, nodes, renamed) + "".join(f"# {x}\n" for x in credits(record)),
        dict(sorted((names[x], digest) for x, digest in needed.items() if x not in bundled)),
        {file.name: digests[file] for file in digests if file in bundled},
        {_in_library(file): digests[file] for file in digests if file in installed},
        sorted(set(unsaved.values())),
    )


def credits(record: StudyRecord) -> list[str]:
    """For the bundled data that the study read, also as a renamed or an edited copy."""
    names = {Path(name).name for name in record.inputs}
    used = (x for x in CREDITS if x in names or _bundled_digest(x) in record.inputs.values())
    return list(dict.fromkeys(CREDITS[name] for name in used))


def without_folders(message: str) -> str:
    """
    >>> without_folders("No such file: '/home/me/weights.npy', at 3 bit/s")
    "No such file: 'weights.npy', at 3 bit/s"
    """
    return FOLDERS.sub("", message)


def _values(root: Node) -> Iterator[ScalarNode]:
    """The texts that may name a file, in the order in which they are written."""
    for key, _, node in nodes_under(root):
        names = [part for part in key if isinstance(part, str)]
        if isinstance(node, ScalarNode) and names[-1] not in PROSE_KEYS:
            yield node


@dataclass(frozen=True)
class _Paths:
    """Works out which of the author's paths a value of the scenario names."""

    folder: Path
    """That of the results, from which the record's relative names count."""
    named: Collection[Path]
    """What the scenario states under the keys for files and classes."""
    inputs: Collection[Path]
    working_folders: Collection[Path]
    """The study was run from one of these, if there are any."""

    def of(self, text: str) -> tuple[Path, str] | None:
        """The path, and the `:Class` after it, if any."""
        if Path(text) in self.named:
            return _absolute(text, self.folder), ""
        if (match := AGENT_AT_PATH.fullmatch(text)) and Path(match[1]) in self.named:
            return _absolute(match[1], self.folder), f":{match[2]}"
        if match := CLASS_IN_MODULE.fullmatch(text):
            return (module, f":{match[2]}") if (module := self._module(match[1])) else None
        return (file, "") if (file := self._option(text)) else None

    def _module(self, name: str) -> Path | None:
        """A module that was on Python's path, as `folder/package.module`."""
        base = name.replace(".", "/")
        for tail in (Path(f"{base}.py"), Path(base, "__init__.py")):
            if len(files := self._ending_in(tail)) == 1:
                return files.pop().parents[len(tail.parts) - 1] / name
        return None

    def _option(self, text: str) -> Path | None:
        """A user's class may take a file under any key, and opens it from the working folder."""
        is_outside, name = OUTSIDE_PATH.fullmatch(text), os.path.expanduser(text)
        if not (is_outside or Path(text).suffix):
            return None
        files = self._ending_in(Path(os.path.normpath(name)))
        files = files & {_absolute(name, folder) for folder in self.working_folders} or files
        if len(files) == 1:
            return files.pop()
        # The author must then say which file is meant, so it is asked for with no hash.
        return _absolute(name, self.folder) if files or is_outside else None

    def _ending_in(self, tail: Path) -> set[Path]:
        parts = tuple(part for part in tail.parts if part != "..")
        return {file for file in self.inputs if file.parts[-len(parts) :] == parts}


def _rewritten(text: str, nodes: list[ScalarNode], renamed: dict[str, str]) -> str:
    """Only the names change, so that the comments, and every digit of the numbers, stay."""
    pieces, done = [], 0
    for node in nodes:
        # An alias is a node that has been passed already.
        if (name := renamed.get(node.value, node.value)) != node.value and (
            node.start_mark.index >= done
        ):
            is_plain = re.fullmatch(r"[a-z][\w./-]*\.\w+(:[\w.]+)?", name, re.IGNORECASE)
            written = name if is_plain else json.dumps(name, ensure_ascii=False)
            pieces += [text[done : node.start_mark.index], written]
            done = node.end_mark.index
    return "".join(pieces) + text[done:]


def _absolute(name: str, folder: Path) -> Path:
    return Path(os.path.normpath(folder / name))


def _in_library(file: Path) -> str:
    """Its name from the folder of installed packages, if it is in one."""
    library = next((folder for folder in file.parents if folder.name in LIBRARY_FOLDERS), None)
    return file.relative_to(library).as_posix() if library else ""


def _is_bundled(file: Path, digest: str | None) -> bool:
    """A file with no hash was never read, as when a sweep replaces it."""
    return file.name in CREDITS and digest in (None, _bundled_digest(file.name))


def _bundled_digest(name: str) -> str | None:
    return file_digest(file) if (file := bundled_file(name)) else None
