"""The progress bar. The core imports this once a call has run long enough to need one."""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import cache
from typing import Any

_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"

_UNWRITABLE = (AttributeError, OSError, ValueError)
"""What a `sys.stderr` raises that is missing, broken or closed. That is no reason to end a call."""


class Bar:
    """One bar for all the stages of a call. Unless forced, it needs a terminal or a notebook."""

    def __init__(self, forced: bool) -> None:
        self._bar: Any = None
        self._stage = ("", 0)
        with suppress(*_UNWRITABLE):
            if sys.stderr is not None and (forced or _is_notebook() or sys.stderr.isatty()):
                # By default tqdm learns how many steps to skip, from a stage that may have had
                # far more of them than the next.
                self._bar = _text_bar()(total=1, leave=forced, bar_format=_FORMAT, miniters=0)

    def show(self, stage: str, done: int, total: int) -> None:
        if self._bar is None:
            return
        with suppress(*_UNWRITABLE):
            if (stage, total) != self._stage or done < self._bar.n:
                self._stage = (stage, total)
                self._bar.set_description_str(stage, refresh=False)
                self._bar.reset(total)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            with suppress(*_UNWRITABLE):
                self._bar.close()


def _is_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell is not None and "IPKernelApp" in shell.config


@cache
def _text_bar() -> Any:
    """tqdm's plain bar, which a notebook shows without widgets, made to leave the process alone."""
    from threading import RLock

    from tqdm import tqdm

    class TextBar(tqdm):  # type: ignore[type-arg]
        monitor_interval = 0  # No thread that outlives the call.

        def __del__(self) -> None:
            """`Bar` closes it. Here nobody could catch the error of a broken stream."""

    # tqdm's own lock is from multiprocessing, and making it fixes the start method.
    TextBar.set_lock(RLock())
    return TextBar
