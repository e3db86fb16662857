"""The cost of the smallest calls, where overhead is all."""

import shapeclust as sc
from harness.bench import Bench
from harness.report import duration, figure
from harness.timing import typical
from scipy.signal import correlate


def run(bench: Bench) -> None:
    X, _ = sc.datasets.make_cbf(300)
    x, y, one = X[0], X[1], X[:1]
    model = sc.kshape_fd(X, 8)
    calls = {"`sbd(x, y)`": lambda: sc.sbd(x, y), "`predict`, k=8": lambda: model.predict(one)}

    report = bench.report
    report.note(f"One series or pair of {len(x)} points: medians of the calls in half a second.")
    report.table("call", "shapeclust", "`scipy.signal.correlate`", "times faster")
    for label, call in calls.items():
        ours, scipy = typical(call).seconds, typical(lambda: correlate(x, y)).seconds
        report.row(label, duration(ours), duration(scipy), figure(scipy / ours))
