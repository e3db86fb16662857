"""Pictures of a clustering. They need the `plot` extra.

Each function returns a Matplotlib figure and shows nothing itself. Call `figure.savefig(...)` or
`plt.show()`, or end a notebook cell with the figure. In a loop, `plt.close(figure)` frees it.

The functions share these arguments:

    result: A fit by any method.
    X: The series that it was fitted to, or new ones, which it then labels.
    names: What to call the clusters: a name for each, in order, or a dict of some by label.
    figure: An empty `Figure` or `SubFigure` of yours to fill, in place of a new figure.
"""

from shapeclust.extras import requires

with requires("plot"):
    import matplotlib  # noqa: F401

from shapeclust.plot.dates import calendar
from shapeclust.plot.pair import alignment
from shapeclust.plot.recording import timeline
from shapeclust.plot.scores import k_selection, silhouettes
from shapeclust.plot.shapes import clusters, profiles
from shapeclust.plot.tree import dendrogram

__all__ = [
    "alignment", "calendar", "clusters", "dendrogram", "k_selection", "profiles", "silhouettes",
    "timeline",
]  # fmt: skip
