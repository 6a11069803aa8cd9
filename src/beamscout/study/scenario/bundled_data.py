"""The data files that come with beamscout, and whom to credit for them."""

from pathlib import Path

from beamscout import scenarios

FOLDER = Path(scenarios.__file__).resolve().with_name("data")
CREDITS = dict.fromkeys(
    ("munich_paths.csv", "munich_site.csv", "munich_walk.csv"),
    "The Munich paths were traced with Sionna RT (NVIDIA, Apache-2.0) in its Munich scene, which "
    "is © OpenStreetMap contributors, under the Open Database License (ODbL).",
)


def bundled_file(name: str | Path) -> Path | None:
    """The bundled file of that name, if there is one."""
    return FOLDER / name if str(name) in CREDITS else None


def is_bundled(file: Path) -> bool:
    return file == bundled_file(file.name)
