"""Time every public call on inputs that nothing was tuned to, and list the worst gaps first."""

import gc
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from harness.bench import Bench
from harness.peers import Peers
from harness.report import Report, dimensions, duration, figure
from harness.timing import Timed, in_turn, typical

from sections.sweep import inputs, wrappers
from sections.sweep.call import Call
from sections.sweep.inputs import (
    TINY,
    USUAL,
    USUAL_FOR_DASK,
    USUAL_FOR_KERNELS,
    USUAL_FOR_PLOTS,
    USUAL_FOR_WARPING,
    Case,
)
from sections.sweep.parts import gak, graphs, metrics, plots, reading, results, sbd

CALLS = {
    "containers": reading.containers,
    "reading": reading.options,
    "sbd": sbd.calls,
    "gak": gak.calls,
    "searches": metrics.searches,
    "matrix-fits": metrics.fits,
    "averages": metrics.averages,
    "graphs": graphs.calls,
    "predictions": results.predictions,
    "reports": results.reports,
    "files": results.files,
    "choose-k": results.choices,
    "plots": plots.calls,
}
WRAPPERS = {
    "estimators": wrappers.of_estimators,
    "tables": wrappers.of_tables,
    "dask": wrappers.of_dask,
}

BUDGET = 0.01
# A wrapper is judged to a tenth, which takes more runs.
WRAPPER_BUDGET = 0.4
# Beyond this time of ours, a baseline would take too long.
LONGEST_WITH_BASELINE = 0.1

# How much more than its reference a call may cost. Growth leaves room for a transform's logarithm.
ALLOWED = {"baseline": 1.0, "wrapper": 1.1, "growth": 1.5, "input": 2.0, "option": 2.0}
ALLOWED["fixed cost"] = math.inf  # A wrapper around a tiny call is listed, not judged.


@dataclass(frozen=True)
class Comparison:
    check: str
    call: str
    case: str
    seconds: float
    reference: float
    against: str

    @property
    def ratio(self) -> float:
        return self.seconds / self.reference

    @property
    def gap(self) -> float:
        return self.ratio / ALLOWED[self.check]


def run(bench: Bench) -> None:
    report = bench.report
    if unknown := sorted(set(bench.only) - CALLS.keys() - WRAPPERS.keys()):
        raise SystemExit(f"The sweep has no part {unknown[0]!r}: {', '.join(CALLS | WRAPPERS)}.")
    cases = USUAL, USUAL_FOR_KERNELS, USUAL_FOR_WARPING, USUAL_FOR_PLOTS, USUAL_FOR_DASK, TINY
    usual, kernels, warping, drawn, dask, tiny = (dimensions((c.n, c.length)) for c in cases)
    report.note(f"""The usual input is {usual} random walks ({kernels} for Gram matrices, {warping}
        for warping, {drawn} for plots, {dask} for Dask) with k={USUAL.k}; the tiny one is {tiny}.
        "Usual, scaled" is the usual input's time, multiplied by the further work that the method
        needs. k-Shape is timed by the iteration.""")
    comparisons = []
    with warnings.catch_warnings(action="ignore"):
        if bench.chosen(CALLS):
            report.table("call", "usual input", "worst comparison", "its ratio", "allowed")
        for part in bench.chosen(CALLS):
            for call in CALLS[part]():
                comparisons += summarised(report, call, bench.peers)
        for part in bench.chosen(WRAPPERS):
            comparisons += compare_wrappers(WRAPPERS[part]())

    comparisons.sort(key=lambda comparison: -comparison.gap)
    gaps = [comparison for comparison in comparisons if comparison.gap > 1]
    report.note(f"**{len(gaps)} of {len(comparisons)} comparisons go beyond what is allowed.**")
    tabulate(report, gaps)
    name = "-".join(["sweep", *bench.only, "all"])
    with Report(name, echo=False) as everything:
        tabulate(everything, comparisons)
    report.note(f"benches/results/{name}.md has every comparison, the worst first.")


def summarised(report: Report, call: Call, peers: Peers) -> list[Comparison]:
    call.bind(TINY)()  # A first call may import a library.
    usual = cost(call, call.usual)
    comparisons = list(compare(call, usual, peers))
    worst = max(comparisons, key=lambda comparison: comparison.gap)
    report.row(
        *(f"`{call.name}`", duration(usual), f"{worst.case}, against {worst.against}"),
        *(figure(worst.ratio), ALLOWED[worst.check]),
    )
    return comparisons


def tabulate(report: Report, comparisons: list[Comparison]) -> None:
    report.table("call", "case", "time", "against", "its time", "ratio", "allowed")
    for one in comparisons:
        report.row(
            *(f"`{one.call}`", one.case, duration(one.seconds), one.against),
            *(duration(one.reference), figure(one.ratio), f"{ALLOWED[one.check]} ({one.check})"),
        )


def undisturbed(call: Callable, budget: float) -> Timed:
    """As `timeit` does, hold off the garbage collector: one full pass outlasts the budget."""
    gc.disable()
    try:
        return typical(call, budget)
    finally:
        gc.enable()


def cost(call: Call, case: Case, **options) -> float:
    seconds, value = undisturbed(partial(call.bind(case), **options), BUDGET)
    return seconds / value.n_iter if call.per_iteration else seconds


def compare(call: Call, usual: float, peers: Peers) -> Iterator[Comparison]:
    for label, case, seconds in (("usual", call.usual, usual), ("tiny", TINY, cost(call, TINY))):
        yield from compare_with_baseline(call, label, case, seconds)
        yield from compare_with_peers(call, label, case, seconds, peers)

    larger = inputs.larger(call.usual) | (inputs.other_k(call.usual) if call.takes_k else {})
    kinds = inputs.other_kinds(call.usual) if call.other_kinds else {}
    for check, cases in (("growth", larger), ("input", kinds)):
        for label, case in cases.items():
            if call.arrays_only and isinstance(case.X, list):
                continue
            seconds = cost(call, case)
            scaled = usual * max(1, call.work(case) / call.work(call.usual))
            yield Comparison(check, call.name, label, seconds, scaled, "usual, scaled")
            yield from compare_with_baseline(call, label, case, seconds)

    for label, options in call.options.items():
        seconds = cost(call, call.usual, **options(call.usual))
        yield Comparison("option", call.name, label, seconds, usual, "the default")
    # Only a circular transform cannot be padded to a convenient size.
    if "circular=True" in call.options:
        seconds = cost(call, inputs.prime(call.usual), circular=True)
        yield Comparison(
            "option", call.name, "circular, prime length", seconds, usual, "the default"
        )


def compare_with_baseline(call: Call, label: str, case: Case, seconds: float):
    if call.baseline and case.is_plain and seconds < LONGEST_WITH_BASELINE:
        reference = undisturbed(call.baseline(case), BUDGET).seconds
        yield Comparison("baseline", call.name, label, seconds, reference, "the baseline")


def compare_with_peers(call: Call, label: str, case: Case, seconds: float, peers: Peers):
    if call.peers:
        task, libraries, options = call.peers
        for library in libraries:
            peer = peers.time(task, library, case.X, **options(case))
            iterations = peer.iterations if call.per_iteration and peer.iterations else 1
            yield Comparison(
                "baseline", call.name, label, seconds, peer.seconds / iterations, library
            )


def compare_wrappers(pairs: wrappers.SizedPairs) -> Iterator[Comparison]:
    for size, name, *pair in pairs:
        outer, inner = in_turn(pair, WRAPPER_BUDGET)
        check = "fixed cost" if size == "tiny" else "wrapper"
        yield Comparison(check, name, size, outer, inner, "the plain call")
