"""What a Q-D scenario's other files say of its paths, and which options stand in for them."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from beamscout.core.errors import InputError
from beamscout.core.types import Floats
from beamscout.formats.files import read_lines
from beamscout.formats.tracers.qd_routes import routes_file
from beamscout.formats.tracers.rays import ImportOptions, parse_numbers

SETTINGS_NAME = "paraCfgCurrent.txt"
CARRIER, DIVISIONS, DURATION = "carrierFrequency", "numberOfTimeDivisions", "totalTimeDuration"
PHASE_OUTPUT = "enablePhaseOutput"
DEFAULT_CARRIER_HZ, DEFAULT_DURATION_S = 60e9, 1.0
"""What the software takes where its settings are silent (`parameterCfg.m`)."""


class Scenario:
    """The settings and the nodes' positions that belong to one file of paths."""

    def __init__(self, file: Path, options: ImportOptions) -> None:
        self.file, self._options = file, options
        source = _settings_file(file)
        self._settings = None if source is None else _settings(source)
        self._carrier_hz = options.carrier_hz(file, (self._settings or {}).get(CARRIER))
        if self._carrier_hz is None and self._settings is not None:
            self._carrier_hz = DEFAULT_CARRIER_HZ
        self._tracks_m = {node: _points_m(track) for node, track in _track_files(source).items()}
        starts = _starts_file(file)
        self._starts_m = np.zeros((0, 3)) if starts is None else _points_m(starts)
        self.has_phase_output = options.phase_output
        if self.has_phase_output is None and self._settings is not None:
            self.has_phase_output = PHASE_OUTPUT in self._settings
        self._divisions = int((self._settings or {}).get(DIVISIONS, 0))
        # The software stops at the end of the shortest track, and spreads the duration over that.
        moving = [len(track) for track in self._tracks_m.values() if len(track) > 1]
        self._divisions = min([self._divisions, *moving])

    def steps_among(self, blocks: int) -> int:
        """How many of a text trace's blocks are instants. The rest are further pairs of arrays."""
        stated = self._options.steps
        if stated and blocks % stated:
            cause = f"its {blocks:,} blocks do not divide into --steps {stated}; is it cut off?"
            raise InputError.at(self.file, None, cause)
        if steps := stated or self._divisions:
            return blocks if blocks % steps else steps
        if blocks > 1 and self._options.step_ms is None:
            carrier = "" if self._carrier_hz else " Add --carrier-ghz in any case."
            cause = (
                f"its {blocks:,} blocks may be instants or the nodes' several arrays, and no "
                f"{SETTINGS_NAME} says which. Add --step-ms if they are instants, --steps 1 if "
                f"they are arrays, or both --steps N and --step-ms for arrays at N instants."
            )
            raise InputError.at(self.file, None, cause + carrier)
        return blocks

    def carrier_and_step(self, steps: int) -> tuple[float, float | None]:
        """In Hz and seconds, for a link of so many steps. One refusal asks for all that lacks."""
        carrier_hz, step_s = self._carrier_hz, None
        is_timed = self._options.step_ms is not None
        lacks_step = self._settings is None and steps > 1 and not is_timed
        if carrier_hz is None or lacks_step:
            needed = ["--carrier-ghz"] * (carrier_hz is None) + ["--step-ms"] * lacks_step
            cause = f"there is no {SETTINGS_NAME} beside it or in its scenario's Input folder"
            raise InputError.at(self.file, None, f"{cause}; add {' and '.join(needed)}")
        if self._settings is not None and not is_timed:
            if self._divisions not in (0, steps) and not steps == self._options.steps == 1:
                cause = (
                    f"it has {steps:,} time steps, where {SETTINGS_NAME} says {self._divisions:,}. "
                    "If it is not cut off, add --step-ms"
                )
                raise InputError.at(self.file, None, cause)
            step_s = self._settings.get(DURATION, DEFAULT_DURATION_S) / steps
        return carrier_hz, step_s

    def positions_m(self, node: int, steps: int) -> Floats | None:
        """A node's position at each step, if the scenario gives it for all of them."""
        track = self._tracks_m.get(node)
        if track is not None and (len(track) == 1 or len(track) >= steps):
            return track[:steps]
        return self._starts_m[node] if steps == 1 and 0 <= node < len(self._starts_m) else None


def scenario_files(file: Path) -> list[Path]:
    source = _settings_file(file)
    others = source, _starts_file(file), routes_file(file)
    return [*filter(None, others), *_track_files(source).values()]


def _settings_file(file: Path) -> Path | None:
    """Beside the file, or in the `Input` next to its `Output/Ns3/QdFiles`."""
    folders = [file.parent, *(parent / "Input" for parent in file.resolve().parents[:4])]
    return next(filter(Path.is_file, (folder / SETTINGS_NAME for folder in folders)), None)


def _track_files(settings: Path | None) -> dict[int, Path]:
    """Each node's position at each step. Versions with no node 0 number these files otherwise."""
    files: dict[int, Path] = {}
    while settings and (track := settings.with_name(f"NodePosition{len(files)}.dat")).is_file():
        files[len(files)] = track
    return files


def _starts_file(file: Path) -> Path | None:
    """Each node's first position, as older versions write it for ns-3."""
    folders = file.parent, file.resolve().parent.parent / "NodesPosition"
    return next(filter(Path.is_file, (folder / "NodesPosition.csv" for folder in folders)), None)


def _settings(source: Path) -> dict[str, float]:
    """Those that matter here and are above 0."""
    settings = {}
    for line, text in enumerate(read_lines(source), 1):
        name, *value = text.split() or [""]
        if value and name in (CARRIER, DIVISIONS, DURATION, PHASE_OUTPUT):
            settings[name] = parse_numbers(source, line, value[:1])[0]
    return {name: number for name, number in settings.items() if number > 0}


def _points_m(source: Path) -> Floats:
    return _parsed_points_m(source, tuple(read_lines(source)))


@lru_cache(maxsize=64)
def _parsed_points_m(source: Path, lines: tuple[str, ...]) -> Floats:
    """Cached, since each pair of nodes has a trace, and each trace needs all of the tracks."""
    points = []
    for line, text in enumerate(lines, 1):
        if cells := text.replace(",", " ").split():
            if len(cells) != 3:
                raise InputError.at(source, line, "a position is three numbers: x, y and z")
            points.append(parse_numbers(source, line, cells))
    return np.reshape(points, (-1, 3))
