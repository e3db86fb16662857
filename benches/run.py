"""Run sections of the benchmark. Each prints Markdown, and saves it under benches/results/."""

import argparse
import importlib
import os
from pathlib import Path

GROUPS = {
    "standard": [
        "small-calls",
        "sbd-matrix",
        "threads",
        "memory",
        "gak",
        "kernel-kmeans",
        "kmedoids",
        "neighbors",
        "metrics",
        "kshape",
        "kshape-default",
        "kshape-fdars",
        "elastic",
        "elastic-check",
        "kmeans",
        "consensus",
    ],
    "scale": [
        "scale-kshape",
        "scale-kshape-default",
        "scale-kmeans",
        "scale-consensus",
        "scale-neighbors",
        "scale-report",
        "scale-approximate",
        "scale-approximate-ucr",
    ],
}
SECTIONS = [*GROUPS["standard"], *GROUPS["scale"], "sweep"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        default=["standard"],
        metavar="SECTION",
        help=f"standard (the default), scale, or any of: {', '.join(SECTIONS)}",
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=300,
        metavar="SECONDS",
        help="stop a peer after this long (default: %(default)s)",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="NAME",
        help="leave out the other UCR sets, or the other parts of a section",
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="FOLDER",
        help="where another build is installed, as by `pip install --target FOLDER`",
    )
    arguments = parser.parse_args()
    arguments.sections = [one for name in arguments.sections for one in GROUPS.get(name, [name])]
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"there is no section {name!r}: see --help")
    return arguments


def main() -> None:
    arguments = parse_arguments()

    # These pin OpenBLAS to an older CPU's kernels, which would hold back NumPy and the peers.
    # It reads them as it loads, so everything that imports NumPy is imported afterwards.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    from harness.bench import Bench
    from harness.peers import Peers
    from harness.report import Report

    with Peers(arguments.patience) as peers:
        for name in arguments.sections:
            section = importlib.import_module(f"sections.{name.replace('-', '_')}")
            with Report("-".join([name, *arguments.only])) as report:
                section.run(Bench(report, peers, arguments.only, arguments.baseline))


if __name__ == "__main__":
    main()
