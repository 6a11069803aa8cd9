"""The command. Exit status: 0 done, 1 some trials failed, 2 bad input, 130 interrupted."""

import atexit
import gc
import logging
import os
import sys
from typing import Annotated, NoReturn

import typer

import beamscout
from beamscout.cli.commands.compare import compare
from beamscout.cli.commands.data.complete import complete
from beamscout.cli.commands.data.dataset import dataset
from beamscout.cli.commands.data.import_ import import_
from beamscout.cli.commands.data.train import train
from beamscout.cli.commands.init import init
from beamscout.cli.commands.list_ import list_
from beamscout.cli.commands.overheads import overheads
from beamscout.cli.commands.paper import paper
from beamscout.cli.commands.report import report
from beamscout.cli.commands.run import RESUME, run
from beamscout.cli.commands.schema import schema
from beamscout.cli.commands.trace import trace
from beamscout.cli.commands.tune import tune
from beamscout.core.errors import InputError, StudyStopped

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(run, report, compare, trace, tune, train, dataset, overheads, paper),
    *(import_, complete, init, list_, schema),
):
    app.command(command.__name__.removesuffix("_"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"beamscout {beamscout.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Simulate millimetre-wave beam alignment. Start with: beamscout run quickstart"""


def start() -> None:
    """Run as a process of its own."""
    # Trials use one thread each, and idle BLAS threads only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The libraries make millions of lasting objects, which the collector would scan again and
    # again as they load, and once more at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main()


def main(arguments: list[str] | None = None) -> None:
    # Readers give their one-line accounts as INFO.
    log, handler = logging.getLogger("beamscout"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        app(arguments, prog_name="beamscout")
    except InputError as error:
        _fail(f"error: {error}", 2)
    except StudyStopped as error:
        _fail(f"error: {error}. {RESUME}", 1)
    except OSError as error:
        _fail(f"error: {error.filename or 'cannot go on'}: {error.strerror or error}", 2)
    except MemoryError:
        _fail("error: out of memory", 1)
    except KeyboardInterrupt:
        _fail("Interrupted.", 130)
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def _fail(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
