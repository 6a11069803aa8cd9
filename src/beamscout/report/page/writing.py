"""`report.html`, and a study's display in a notebook."""

import io
import itertools
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from beamscout.core.output import Output
from beamscout.core.task import HIT_DB
from beamscout.report import style
from beamscout.report.figures.selection import (
    NAME_PATTERNS,
    named_figures,
    possible_names,
    repeats_an_agent,
)
from beamscout.report.journal.width import fit_width
from beamscout.report.leaderboard import ranking_of
from beamscout.report.page.answer import answers, links_played, tally
from beamscout.report.page.columns import pieces
from beamscout.report.page.portable import COMMAND, SCENARIO, credits, portable, without_folders
from beamscout.report.page.tables import leaderboard_table, summary_table
from beamscout.report.page.tracking import outage_limit, tracking_table
from beamscout.report.standings import Board
from beamscout.report.view import View
from beamscout.report.wording import best_settings_note
from beamscout.study.analysis.export import write_table
from beamscout.study.analysis.results import Results
from beamscout.study.storage.record import RunRecord
from beamscout.tools.replay import faults

MAX_ROWS = 2000
NOTEBOOK_ROWS = 60
NOTEBOOK_FIGURES = 2
PHONE_WIDTH_IN = 3.4
PHONE_PANELS = 8
"""So many in all are laid out again for a phone, which takes time. Other figures scroll there."""
WEBP_PIXELS = 16383
"""The longest side that the format allows."""

_templates = Environment(
    loader=PackageLoader("beamscout.report.page.writing", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"pieces": pieces, "without_folders": without_folders}


class Picture(NamedTuple):
    name: str
    caption: str
    width: int
    """In CSS pixels."""
    image: str
    """As an address that holds the file itself, like `pdf`."""
    pdf: str = ""
    phone_image: str = ""
    """The same figure, laid out for a narrow screen."""


def report_files(runs: Sequence[RunRecord]) -> list[str]:
    """All that `write_report` could write for these runs."""
    stems = (f"figures/{name}" for name in possible_names(runs))
    return ["report.html", *["leaderboard.csv"] * repeats_an_agent(runs), *style.file_names(*stems)]


def write_report(results: Results, output: Output) -> None:
    """Write `figures/` and `report.html`, and remove the figures of an earlier report."""
    view, board = View(results), Board(results)
    ranking = ranking_of(board) if view.has_leaderboard else pd.DataFrame()
    if len(ranking):
        write_table(output, "leaderboard.csv", ranking)
    pictures = list(_saved_pictures(output, named_figures(view, board)))
    output.clear("leaderboard.csv", *style.file_names(*(f"figures/{x}" for x in NAME_PATTERNS)))
    sent = portable(results)
    tables = ["summary.csv", *["leaderboard.csv"] * bool(len(ranking))]
    files = {name: _address("text/csv", (output.folder / name).read_bytes()) for name in tables}
    page = _templates.get_template("page.html").render(
        _findings(view, MAX_ROWS),
        pictures=pictures,
        leaderboard=leaderboard_table(ranking, MAX_ROWS) if len(ranking) else None,
        files=files | {SCENARIO: _address("application/yaml", sent.scenario.encode())},
        faults=faults(results, Path(SCENARIO)),
        portable=sent,
        scenario_name=SCENARIO,
        command=COMMAND,
    )
    with output.text("report.html") as stream:
        stream.write(page)


def notebook_html(results: Results) -> str:
    """The answer, the first figures and the table, with styles that touch nothing around them."""
    view = View(results)
    first = itertools.islice(named_figures(view, Board(results)), NOTEBOOK_FIGURES)
    pictures = [_picture(name, figure, _drawn(figure)) for name, figure in first]
    template = _templates.get_template("findings.html")
    findings = _findings(view, NOTEBOOK_ROWS)
    return template.render(findings, pictures=pictures, leaderboard=None, files={})


def _findings(view: View, max_rows: int) -> dict[str, Any]:
    record = view.results.record
    return {
        "record": record,
        "stored": sum(line.scores["trials"] for line in view.lines),
        "planned": sum(run.trials for run in record.runs),
        "failed": sum(line.scores["failed"] for line in view.lines),
        "tally": tally(view),
        "links_played": links_played(view),
        "has_rate": any(run.has_rate for run in record.runs),
        "has_users": any(run.users > 1 for run in record.runs),
        "has_intervals": any(pd.notna(line.scores["hit_rate_low"]) for line in view.lines),
        "hit_db": f"{HIT_DB:g}",
        "outage_limit": outage_limit(view),
        "best_settings": best_settings_note(view),
        "credits": credits(record),
        "answers": answers(view),
        "tracking": tracking_table(view, max_rows),
        "table": summary_table(view, max_rows),
    }


def _saved_pictures(output: Output, figures: Iterable[tuple[str, Figure]]) -> Iterator[Picture]:
    phone_panels = PHONE_PANELS
    for name, figure in figures:
        png, pdf = style.save_in(output, f"figures/{name}", figure)
        picture = _picture(name, figure, Image.open(png))
        picture = picture._replace(pdf=_address("application/pdf", pdf.read_bytes()))
        if len(figure.axes) <= phone_panels:
            phone_panels -= len(figure.axes)
            fit_width(figure, PHONE_WIDTH_IN).set_layout_engine(None)
            picture = picture._replace(phone_image=_image(_drawn(figure)))
        yield picture


def _picture(name: str, figure: Figure, image: Image.Image) -> Picture:
    return Picture(name, str(figure.get_label()), style.screen_width(figure), _image(image))


def _drawn(figure: Figure) -> Image.Image:
    figure.set_dpi(style.PNG_DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels)


def _image(image: Image.Image) -> str:
    """As lossless WebP, which has under half of a PNG's bytes. Low effort loses little of that."""
    image.thumbnail((WEBP_PIXELS, WEBP_PIXELS))
    stream = io.BytesIO()
    image.convert("RGB").save(stream, "webp", lossless=True, method=1, quality=0)
    return _address("image/webp", stream.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
