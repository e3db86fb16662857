"""Each plot, until its pixels are drawn."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shapeclust as sc
from shapeclust import plot

from sections.sweep import work
from sections.sweep.call import (
    BRIEF,
    CANDIDATES,
    Call,
    each,
    fitted,
    on_pair,
)
from sections.sweep.inputs import USUAL_FOR_PLOTS


def drawn(function, *arguments, **options):
    function(*arguments, **options).canvas.draw()
    plt.close("all")


def calls() -> list[Call]:
    def of_fit(function, method=sc.kshape_fd):
        return lambda case: partial(drawn, function, fitted(method, case), case.X)

    def of_recording(function, **cut):
        def bind(case):
            values = np.concatenate(case.X)
            times = pd.date_range(
                "2024", periods=len(values), freq=pd.Timedelta("1D") / case.length
            )
            pieces = sc.as_series(pd.Series(values, times), **(cut or {"window": case.length}))
            return partial(drawn, function, sc.kshape_fd(pieces, case.k, **BRIEF), pieces)

        return bind

    def k_selection(case):
        return partial(drawn, plot.k_selection, sc.choose_k(case.X, CANDIDATES, **BRIEF))

    def call(name, bind, needs=work.samples, **rest):
        return Call(f"plot.{name}", bind, needs, USUAL_FOR_PLOTS, **{"other_kinds": False} | rest)

    def panels(case):
        return work.samples(case) * case.k

    return [
        call(
            "clusters",
            of_fit(plot.clusters),
            panels,
            options=each(units="data"),
            takes_k=True,
            other_kinds=True,
        ),
        call("profiles", of_fit(plot.profiles), panels, takes_k=True),
        call("silhouettes", of_fit(plot.silhouettes), panels, takes_k=True),
        call("dendrogram", of_fit(plot.dendrogram, sc.hierarchical), takes_k=True),
        call("calendar", of_recording(plot.calendar, period="1d"), panels, takes_k=True),
        call("timeline", of_recording(plot.timeline), panels, takes_k=True),
        call("k_selection", k_selection, work.series),
        call(
            "alignment",
            on_pair(partial(drawn, plot.alignment)),
            work.sbd_pair,
            options=each(metric="dtw"),
        ),
    ]
