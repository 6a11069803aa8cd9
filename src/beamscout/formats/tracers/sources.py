"""Which files of a source to read, with which reader, and which of them make a series in time."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from beamscout.core.errors import InputError
from beamscout.formats.files import check_readable
from beamscout.formats.tables.name_order import natural_order
from beamscout.formats.tracers.deepmimo import DEEPMIMO_V2, DEEPMIMO_V3
from beamscout.formats.tracers.deepmimo_v4 import DEEPMIMO_V4
from beamscout.formats.tracers.insite import INSITE
from beamscout.formats.tracers.qd import QD_JSON, QD_TRACE
from beamscout.formats.tracers.rays import Format, ImportOptions, Rays

DEEPMIMO = DEEPMIMO_V4, DEEPMIMO_V3, DEEPMIMO_V2
FORMATS = QD_JSON, QD_TRACE, *DEEPMIMO, INSITE
"""Where a folder holds the same paths in several formats, the first listed is read."""
BY_SUFFIX = {".json": QD_JSON, ".jsonl": QD_JSON, ".txt": QD_TRACE, ".p2m": INSITE}
NOT_PATHS = "TriangList"
"""In this folder Q-D lists the walls that rays hit, in files with a trace's name."""
KNOWN = (
    "Q-D's qdOutput.json or Tx0Rx1.txt, InSite's *.paths.*.p2m, "
    "or the path arrays of a DeepMIMO scenario"
)


@dataclass(frozen=True)
class Source:
    """A ray tracer's file, or those of a folder in natural order. All come from one tracer."""

    root: Path
    files: dict[Path, Format]

    @classmethod
    def at(cls, root: Path) -> "Source":
        if root.is_dir():
            return cls(root, _files_in(root))
        check_readable(root)
        if root.name in ("params.json", "params.mat"):
            return cls.at(root.parent)
        named = (kind for kind in FORMATS if kind.pattern.fullmatch(root.name))
        if (kind := next(named, BY_SUFFIX.get(root.suffix.lower()))) is None:
            cause = f"this is not a ray tracer's file that can be imported: {KNOWN}"
            raise InputError.at(root, None, cause)
        return cls(root, {root: kind})

    @property
    def tracer(self) -> str:
        return next(iter(self.files.values())).name

    def inputs(self) -> list[Path]:
        """Every file that `read` may open."""
        return [
            each for file, kind in self.files.items() for each in (file, *kind.companions(file))
        ]

    def read(self, options: ImportOptions) -> Iterator[Rays]:
        """With several scenarios, a transmitter's name ends in that of its scenario."""
        scenarios = self._scenarios(options)
        for name, scenes in scenarios.items():
            for step, files in enumerate(scenes.values()):
                for file in files:
                    for rays in self.files[file].read(file, options):
                        if len(scenes) > 1:
                            rays = replace(rays, step=step, steps=len(scenes))
                        yield replace(rays, tx=f"{rays.tx}_{name}") if len(scenarios) > 1 else rays

    def _scenarios(self, options: ImportOptions) -> dict[str, dict[Path, list[Path]]]:
        """The files in each scene's folder, for each scenario. Most have one scene."""
        found: dict[tuple[Path, str], dict[Path, list[Path]]] = {}
        kinds = set(self.files.values())
        for file, kind in self.files.items():
            named = kind.pattern.fullmatch(file.name)
            home, project = file.parent, named.groupdict().get("project", "") if named else ""
            if kind is INSITE and options.step_ms:
                # InSite states no series, so the user's step makes one of its folders.
                home, project = self.root, ""
            elif file.parent != self.root != file and kind.is_scene(file):
                home = home.parent
            found.setdefault((home, project), defaultdict(list))[file.parent].append(file)
        for (home, _), scenes in found.items():
            _check_series(home, list(scenes), options)
        is_still = all(len(scenes) == 1 for scenes in found.values())
        if options.step_ms and is_still and len(found) > 1 and kinds <= set(DEEPMIMO):
            cause = "these are separate scenarios, not the scenes of one; leave out --step-ms"
            raise InputError.at(self.root, None, cause)
        if len(found) == 1:
            return {"": found.popitem()[1]}
        shares_folder = len({home for home, _ in found}) < len(found)
        return {
            (home.relative_to(self.root) / (project * shares_folder)).as_posix(): scenes
            for (home, project), scenes in found.items()
        }


def _files_in(root: Path) -> dict[Path, Format]:
    listings = {Path(folder): [*inner, *names] for folder, inner, names in os.walk(root)}
    files: dict[Path, Format] = {}
    for folder in sorted(listings, key=lambda folder: [*map(natural_order, folder.parts)]):
        # macOS keeps a file's attributes in another, named `._…`, on other systems' disks.
        names = [name for name in listings[folder] if not name.startswith("._")]
        for kind in FORMATS if folder.name != NOT_PATHS else ():
            if held := sorted(filter(kind.pattern.fullmatch, names), key=natural_order):
                # DeepMIMO v4 may hold one array both as `.mat` and as `.npz`.
                by_stem = {Path(name).stem: folder / name for name in held}
                files |= dict.fromkeys(by_stem.values(), kind)
                break
    if not files:
        raise InputError.at(root, None, f"the folder has no paths to import: no {KNOWN}")
    folders = {kind.name: file.parent for file, kind in files.items()}
    if len(folders) > 1:
        listed = " and ".join(f"{name} in {folder}" for name, folder in folders.items())
        raise InputError.at(root, None, f"it holds {listed}; import one of those at a time")
    return files


def _check_series(home: Path, scenes: list[Path], options: ImportOptions) -> None:
    if len(scenes) > 1 and options.step_ms is None:
        cause = f"nothing gives the time between its {len(scenes):,} scenes; add --step-ms"
        raise InputError.at(home, None, cause)
    numbers = [re.fullmatch(r"(\D*)(\d{1,9})", scene.name) for scene in scenes]
    if all(numbers):
        gaps = [int(b[2]) - int(a[2]) for a, b in pairwise(filter(None, numbers))]
        if len(set(gaps)) > 1 and min(gaps) > 0:
            before = scenes[gaps.index(max(gaps))].name
            cause = f"a scene is missing after {before}; restore it, or number the others evenly"
            raise InputError.at(home, None, cause)
