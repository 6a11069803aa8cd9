"""Run the speed benchmarks, or the named ones, and rewrite their tables in the manual."""

import argparse
import os
import re
import sys
import time
from pathlib import Path
from pkgutil import resolve_name

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "results" / "speed.md"
TABLES = {
    "peers": "peers:table",
    "learners": "learners:table",
    "training": "training:table",
    "budgets": "budgets:table",
    "trials": "growth:trials_table",
    "commands": "growth:commands_table",
    "features": "features:table",
    "refusals": "growth:refusals_table",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument(
        "--scale",
        type=float,
        default=1.0,
        help="multiplies the length of the runs; below 1, the manual is left as it is",
    )
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"there is no table {', '.join(sorted(unknown))}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    sys.path += [str(HERE / "speed"), str(HERE / "sionna_checks")]
    resolve_name("timing").SCALE = options.scale
    for name in options.tables or TABLES:
        started, table = time.monotonic(), resolve_name(TABLES[name])()
        print(f"{name}, in {time.monotonic() - started:.0f} s:\n\n{table}\n", flush=True)
        if options.scale >= 1:
            before, rest = PAGE.read_text("utf-8").split(f"<!-- {name} -->\n")
            after = re.sub(r"\A(\|.*\n)*", "", rest)
            PAGE.write_text(f"{before}<!-- {name} -->\n{table}\n{after}", "utf-8")


if __name__ == "__main__":
    main()
