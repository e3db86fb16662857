"""Reading back what a figure holds."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from matplotlib.text import Text


@pytest.fixture(autouse=True)
def without_a_screen():
    mpl.use("agg")
    yield
    plt.close("all")


def lines(axes):
    """The members of a panel and then its centre: each as `(step, value)` rows."""
    return [collection.get_segments() for collection in axes.collections]


def texts(figure):
    figure.canvas.draw()
    return [text.get_text() for text in figure.findobj(Text)]


def ticks(axis):
    axis.figure.canvas.draw()
    return {
        label.get_text(): at
        for at, label in zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
    }
