"""The fits on neighbour graphs, and their predictions."""

import shapeclust as sc

from sections.sweep import work
from sections.sweep.call import (
    SBD_OPTIONS,
    Call,
    each,
    fit,
)
from sections.sweep.parts.results import member


def calls() -> list[Call]:
    return [
        Call(
            "consensus",
            fit(sc.consensus),
            work.to_sample,
            options=each(normalize="channel"),
            takes_k=True,
        ),
        Call(
            "sbd_spectral",
            fit(sc.sbd_spectral),
            work.to_sample,
            options=SBD_OPTIONS | each(n_neighbors=30),
            takes_k=True,
        ),
        *(member(method, "predict", work.samples) for method in (sc.consensus, sc.sbd_spectral)),
    ]
