"""The progress bar. The core imports this once a call has run long enough to need one."""

from __future__ import annotations

from tqdm.auto import tqdm

_FORMAT = "{l_bar}{bar}| {elapsed}<{remaining}"


class Bar:
    """One bar for all the stages of a call. Unless forced, it needs a terminal or a notebook."""

    def __init__(self, forced: bool) -> None:
        self._bar = tqdm(
            total=1, disable=False if forced else None, leave=forced, bar_format=_FORMAT
        )
        self._stage = ("", 0)

    def show(self, stage: str, done: int, total: int) -> None:
        if (stage, total) != self._stage or done < self._bar.n:
            self._stage = (stage, total)
            self._bar.set_description_str(stage, refresh=False)
            self._bar.reset(total)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        self._bar.close()
