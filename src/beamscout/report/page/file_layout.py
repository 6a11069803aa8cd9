"""Where a study's files go in a colleague's folder."""

import glob
from collections import Counter
from collections.abc import Collection
from pathlib import Path


def layout(
    files: Collection[Path], inputs: Collection[Path], taken: Collection[str]
) -> dict[Path, str]:
    """Each file's new name. The files of one folder keep their places, on which imports rely.

    Several folders stay apart, under as much of their own names as tells them apart.
    No new name starts with one of `taken`.
    """
    # A name with wildcards is no input itself, and its folders may have wildcards too.
    homes = {
        next(x for x in file.parents if file in inputs or not glob.has_magic(str(x)))
        for file in files
    }
    tops = {file: next(x for x in reversed(file.parents) if x in homes) for file in files}
    within = {file: file.relative_to(top) for file, top in tops.items()}
    folders = _short_names(set(tops.values()), taken)
    if len(folders) == 1 and not any(x.parts[0].lower() in taken for x in within.values()):
        folders = dict.fromkeys(folders, Path())
    return {file: (folders[top] / within[file]).as_posix() for file, top in tops.items()}


def _short_names(folders: Collection[Path], taken: Collection[str]) -> dict[Path, Path]:
    """The end of each folder's name: enough that none is another, or lies in another."""
    depths = dict.fromkeys(folders, 1)
    while True:
        names = {x: Path(*("files", *x.parts[1:])[-depth:]) for x, depth in depths.items()}
        # Some file systems ignore case.
        lower = {folder: Path(str(name).lower()) for folder, name in names.items()}
        counts = Counter([*lower.values(), *map(Path, taken)])
        clashing = [
            folder
            for folder, name in lower.items()
            if sum(counts[x] for x in (name, *name.parents)) > 1
            and depths[folder] < len(folder.parts)
        ]
        if not clashing:
            return names
        depths |= {folder: depths[folder] + 1 for folder in clashing}
