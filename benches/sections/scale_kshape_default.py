"""k-Shape's default fit on five million series, against that of another build."""

from harness.bench import Bench

from sections.kshape_default import compare


def run(bench: Bench) -> None:
    compare(bench, ["5000000x56"], [0])
