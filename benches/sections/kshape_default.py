"""k-Shape's default fit on large sets, against that of another build."""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, mean

from harness.bench import Bench
from harness.report import dimensions, duration, figure

REAL = ["ChlorineConcentration", "FordB", "FordA", "ECG5000", "ElectricDevices", "Crop"]
GENERATED = ["20000x128", "100000x56"]
SEEDS = [0, 100]
SCRIPT = Path(__file__).parents[1] / "default_fit.py"


def run(bench: Bench) -> None:
    compare(bench, bench.chosen(REAL + GENERATED), SEEDS)


def compare(bench: Bench, names: list[str], seeds: list[int]) -> None:
    report = bench.report
    if bench.baseline is None:
        report.note("Pass `--baseline` to compare the default fit with that of another build.")
        return
    report.note(f"Means over the seeds {seeds}. The two builds take turns, set by set.")
    report.table("set", "series", "k", "this build", "baseline", "times faster", "inertia")
    ratios, changes = [], []
    for name in names:
        ours, theirs = fit(name, seeds), fit(name, seeds, PYTHONPATH=str(bench.baseline))
        ratios.append(mean(theirs["seconds"]) / mean(ours["seconds"]))
        changes.append(mean(ours["inertias"]) / mean(theirs["inertias"]) - 1)
        report.row(
            *(name if name in REAL else "generated", dimensions(ours["shape"]), ours["k"]),
            *(duration(mean(build["seconds"])) for build in (ours, theirs)),
            *(figure(ratios[-1]), f"{changes[-1]:+.2%}"),
        )
    if len(names) > 1:
        report.row("mean", *[""] * 4, figure(geometric_mean(ratios)), f"{mean(changes):+.2%}")


def fit(name: str, seeds: list[int], **environment: str) -> dict:
    command = [sys.executable, SCRIPT, name, *map(str, seeds)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))
