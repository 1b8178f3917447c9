"""Export a model to ONNX or Core ML, and check the written file against PyTorch."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from acceptance.cli.command import positive, run_command, say
from acceptance.cli.flags import add_image_flags, add_tracing_flags, spec_from
from acceptance.report.outputs import check_file_target, check_targets
from models.common.errors import CephError
from models.common.extras import TRAIN_MODULES, require_extra
from models.common.user_code import UserCode

if TYPE_CHECKING:
    from exporters.export import Format
    from exporters.outcome import Exported


def main(argv: Sequence[str] | None = None) -> int:
    """Run ceph-export, and return its exit code."""
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.gt and not arguments.images:
        parser.error("--gt needs --images")
    return run_command(lambda: _run(arguments))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="ceph-export", description=__doc__)
    add = parser.add_argument
    add("source", metavar="CHECKPOINT|MODEL.onnx|reference")
    add("--format", choices=("onnx", "coreml"), help="default: by the ending of --out")
    add("--out", type=Path, required=True, metavar="PATH", help="NAME.onnx or NAME.mlpackage")
    add_own_network_flag(parser)
    add("--precision", choices=("fp32", "fp16", "int8"), default="fp32")
    add("--landmarks", choices=("19", "all"), default="19", help="all: any further ones too")
    add("--no-close-up", action="store_true", help="leave that stage out, for small devices")
    add(
        "--tolerance",
        type=positive(float),
        metavar="MM",
        help="for the worst point (default: 0.01, 0.25 or 1 by precision)",
    )
    add("--images", type=Path, metavar="DIR", help="films to check parity on (default: the demo's)")
    add(
        "--gt",
        type=Path,
        action="append",
        metavar="FILE",
        help="tracings of --images, to measure the card's in-domain MRE on this file",
    )
    add(
        "--split",
        default="the images given at export",
        metavar="TEXT",
        help="what the card calls those images",
    )
    add("--overwrite", action="store_true")
    add_image_flags(parser, scale=False)
    add_tracing_flags(parser)
    return parser


def add_own_network_flag(parser: argparse.ArgumentParser) -> None:
    """Add --arch, for a command that rebuilds a model's network."""
    parser.add_argument(
        "--arch", metavar="FILE.py:FACTORY", help="for a model whose network is your own code"
    )


def own_network(arguments: argparse.Namespace) -> UserCode | None:
    """Return the code that --arch names, if it was given."""
    return UserCode.named(arguments.arch) if arguments.arch else None


def _run(arguments: argparse.Namespace) -> int:
    from exporters.companions import write_companions

    format = arguments.format or format_of(arguments.out)
    needs_torch = (
        arguments.source != "reference"
        or format == "coreml"
        or arguments.precision == "int8"
        or arguments.gt
    )
    exported = _convert(arguments, format) if needs_torch else _copy_bundled(arguments)
    say(describe(exported))
    card, vectors = write_companions(exported)
    say(f"Wrote its readable card to {card}, and test vectors to {vectors}.")
    return 0


def format_of(out: Path) -> "Format":
    """Choose the format by the ending of the file to write."""
    return "coreml" if out.suffix == ".mlpackage" else "onnx"


def require_converter(format: "Format") -> None:
    """Raise a CephError unless this computer has all that it takes to convert to that format."""
    if format == "coreml" and sys.platform == "win32":
        raise CephError("coremltools has no Windows build. Export Core ML on macOS or Linux.")
    if format == "coreml":
        require_extra("coreml", *TRAIN_MODULES, "coremltools")
    require_extra("train", *TRAIN_MODULES)


def check_export_targets(out: Path, inputs: Sequence[Path], *, overwrite: bool) -> None:
    """Refuse, before any work is done, an export that would replace a file unasked."""
    from exporters.companions import companions_of

    check_file_target(out, inputs, overwrite=overwrite)
    check_targets(companions_of(out), inputs, overwrite=overwrite)


def _convert(arguments: argparse.Namespace, format: "Format") -> "Exported":
    """Load the source in PyTorch, and export it from there."""
    require_converter(format)

    from exporters.export import Measuring, export, load_network, without_close_up
    from exporters.parity import probes_for
    from models.model import model_path

    inputs = [model_path(arguments.source), *(arguments.gt or ())]
    check_export_targets(arguments.out, inputs, overwrite=arguments.overwrite)
    network, card = load_network(arguments.source, own_network(arguments))
    if arguments.no_close_up:
        network, card = without_close_up(network, card, arguments.source)
    run = spec_from(vars(arguments))
    return export(
        network,
        card,
        arguments.out,
        format,
        precision=arguments.precision,
        all_landmarks=arguments.landmarks == "all",
        probes=probes_for(run, card.input),
        tolerance_mm=arguments.tolerance,
        measuring=Measuring(run, arguments.split) if run.gt else None,
    )


def _copy_bundled(arguments: argparse.Namespace) -> "Exported":
    """The bundled model is ONNX already, so this needs no torch."""
    from exporters.bundled import export_bundled
    from exporters.parity import probes_for
    from models.architectures import ARCHITECTURES, CLOSE_UP_NAME
    from models.model import REFERENCE_PATH

    check_export_targets(arguments.out, [REFERENCE_PATH], overwrite=arguments.overwrite)
    probes = probes_for(spec_from(vars(arguments)), ARCHITECTURES[CLOSE_UP_NAME].input)
    return export_bundled(
        arguments.out,
        arguments.precision,
        probes,
        all_landmarks=arguments.landmarks == "all",
        close_up=not arguments.no_close_up,
    )


def describe(exported: "Exported") -> str:
    """Summarise a written file for the terminal: size, speed, drift and accuracy."""
    card = exported.card
    parity = card.parity
    assert parity, "every export records its parity"
    latency = "not measured"
    if exported.latency_s is not None:
        latency = f"{1000 * exported.latency_s:.0f} ms an image on {parity.runtime}"
    contents = f"{card.architecture}, {len(card.landmarks)} landmarks, {card.precision}"
    lines = [
        f"Wrote {exported.path}: {contents}, from {card.initial_weights}",
        f"Size: {exported.size_bytes / 1e6:.1f} MB. Latency: {latency}.",
    ]
    if parity.worst_mm is not None:
        lines.append(
            f"Drift from its source on {parity.n_images} radiographs: worst {parity.worst_mm:.4f}"
            f" mm, mean {parity.mean_mm:.4f} mm (tolerance {exported.tolerance_mm:g} mm)."
        )
    if parity.note:
        lines.append(f"Parity: {parity.note}")
    if card.in_domain:
        lines.append(f"In-domain MRE in the card: {card.in_domain}.")
    return "\n".join([*lines, *card.notes])


if __name__ == "__main__":
    raise SystemExit(main())
