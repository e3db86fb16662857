"""The progress bar, which the core opens once a call has run long enough to need one."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, Self

_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"

_DELAY = 2.0
"""The seconds before a bar appears by itself, as in the core."""

_IS_COVERED = ContextVar("_IS_COVERED", default=False)
"""Whether the bar of an enclosing call is showing."""

_UNWRITABLE = (AttributeError, OSError, ValueError)
"""What a `sys.stderr` raises that is missing, broken or closed. That is no reason to end a call."""


class Bar:
    """One bar for all the stages of a call. Unless forced, it needs a terminal or a notebook."""

    def __init__(self, forced: bool) -> None:
        self._bar: Any = None
        self._stage = ("", 0)
        if _IS_COVERED.get():
            return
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


class Steps:
    """One bar over many calls of the core. Once it shows, they show none of their own."""

    def __init__(self, stage: str, progress: bool | None) -> None:
        self._stage, self._progress, self._started = stage, progress, time.monotonic()
        self._done, self._total = 0, 1
        self._bar: Bar | None = None

    def __enter__(self) -> Self:
        self._token = _IS_COVERED.set(_IS_COVERED.get())
        return self

    def __exit__(self, error: object, *_: object) -> None:
        _IS_COVERED.reset(self._token)
        if self._bar is not None:
            if error is None:
                self._bar.show(self._stage, self._total, self._total)
            self._bar.close()

    def expect(self, total: int) -> None:
        """Set the most steps that there will be."""
        self._total = total
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        is_late = self._progress is None and time.monotonic() - self._started >= _DELAY
        if self._bar is None and (self._progress or is_late):
            self._bar = Bar(forced=not is_late)
            _IS_COVERED.set(True)
        if self._bar is not None:
            self._bar.show(self._stage, self._done, self._total)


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
