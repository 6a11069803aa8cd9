"""`beamscout complete`."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from beamscout.cli.options import ForceOption, parse_overrides
from beamscout.core.errors import InputError
from beamscout.core.notices import say
from beamscout.core.output import Output

PICTURES = ".png", ".pdf"
ARRAY_HELP = "The swept beams: a DFT array such as 128 or 8x8, or a scenario's {...} section."


def complete(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A scan, long or as a matrix.")],
    ue: Annotated[str | None, typer.Option(metavar="N", help=ARRAY_HELP)] = None,
    bs: Annotated[str | None, typer.Option(metavar="N", help="The same for the BS.")] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Default: sbl with --ue and --bs; else mixture, where the file's other scans "
            "prove to help; else gaussian_process.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="A folder, or the matrix's file (.csv, .json, .npy, .npz, .mat); a heat map goes "
            "beside it. A .png or .pdf gets the heat map alone."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
    scan: Annotated[str | None, typer.Option(help="Which of the file's scans.")] = None,
    suggest: Annotated[int, typer.Option(min=0, help="How many pairs to suggest.")] = 10,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Describe the file as a measured channel would: unit=db, columns.rse=power.",
        ),
    ] = None,
    force: ForceOption = False,
) -> None:
    """Complete a partial scan: the best pair, and the pairs worth sounding next."""
    from beamscout.study.scenario.file_names import files_in
    from beamscout.tools import completion

    arrays, options = {"ue": _array("ue", ue), "bs": _array("bs", bs)}, _file_options(settings)
    if out is not None:
        out = out / "completed.csv" if out.is_dir() or not out.suffix else out
        output = _claimed(out, [file, *files_in(arrays | options)], force)
    result = completion.complete(file, agent=agent, scan=scan, suggest=suggest, **arrays, **options)
    if out is not None:
        from beamscout.report.figures.heat_map import heat_map
        from beamscout.report.style import save_in

        matrix = [] if out.suffix.lower() in PICTURES else [out]
        if matrix:
            # Claimed by this command's rules, which also know the files of version 0.1.0.
            output.claim(out.name)
            result.save(out, force=True)
        written = [*matrix, *save_in(output, out.stem, heat_map(result))]
        say(f"Wrote {', '.join(map(str, written))}.")
    print(json.dumps(result.summary()) if as_json else _in_words(result.summary()))


def _claimed(out: Path, inputs: list[Path], force: bool) -> Output:
    from beamscout.study.analysis.unlisted_files import is_of_completion
    from beamscout.tools.matrix_file import check_suffix

    output = Output(out.parent, inputs, force, recognise=is_of_completion)
    names = [out.stem + suffix for suffix in PICTURES]
    if out.suffix.lower() not in PICTURES:
        check_suffix(out)
        names.insert(0, out.name)
    output.claim(*names)
    return output


def _array(end: str, text: str | None) -> Any:
    if text is None:
        return None
    if grid := re.fullmatch(r"(\d+) ?[xX×] ?(\d+)", text):
        return [int(size) for size in grid.groups()]
    if not re.fullmatch(r"\d+|\{.*\}", text, re.S):
        raise InputError(f"--{end} {text}: give the elements, such as 128 or 8x8")
    return parse_overrides([f"{end}={text}"])[end]


def _file_options(settings: list[str] | None) -> dict[str, Any]:
    from beamscout.formats.files import checked_options
    from beamscout.formats.scans.options import ScanFormat

    options = parse_overrides(settings)
    mapped = [key for key in options if key.startswith("columns.")]
    columns = {key.removeprefix("columns."): options.pop(key) for key in mapped}
    return dict(checked_options(ScanFormat, options | ({"columns": columns} if columns else {})))


def _in_words(answer: dict[str, Any]) -> str:
    power = f"{answer['power']:.4g}{' dB' * (answer['unit'] == 'db')}"
    lines = [
        f"Best pair: UE beam {answer['ue_beam']}, BS beam {answer['bs_beam']}, "
        f"{'read' if answer['sounded'] else 'predicted'} at {power}",
        f"Fitted {answer['agent']} to {answer['readings']:,} of {answer['pairs']:,} pairs",
    ]
    if answer["other_scans"]:
        lines[-1] += f", having learnt from {answer['other_scans']:,} other scans"
    if answer["cv_error_db"] is not None:
        lines.append(
            f"Cross-validated error: {answer['cv_error_db']:.1f} dB RMS "
            f"(a constant: {answer['cv_constant_error_db']:.1f} dB)"
        )
    if answer["next"]:
        lines.append("Sound next: " + " ".join(f"({ue}, {bs})" for ue, bs in answer["next"]))
    return "\n".join(lines)
