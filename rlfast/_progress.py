"""Progress bars and Ctrl-C for long calls."""

import sys
import time
from typing import Any, Self

from rlfast import _checks

_QUIET_SECONDS = 1.0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a call. ``partial`` holds the result so far.

    At a prompt, where nothing caught it, that is ``sys.last_value.partial``.
    """

    def __init__(self, partial: Any = None) -> None:
        super().__init__("the result so far is this exception's .partial")
        self.partial = partial


class Progress:
    """What a kernel reports to, some 25 times a second.

    With ``show=None`` a bar appears after a second, in a terminal or notebook only::

        with Progress(total, "steps", show=progress) as watch:
            arrays = kernel(..., watch)
        return watch.deliver(Result(arrays))
    """

    def __init__(self, total: int | None, unit: str, *, show: bool | None = None) -> None:
        self.error: BaseException | None = None  # set by the kernel that it stopped
        self._total, self._unit = total, unit
        self._show = None if show is None else _checks.flag("progress", show)
        self._began = time.monotonic()
        self._bar: Any = None
        self._banked = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def report(self, done: int) -> None:
        """Note how much work is done, beyond what is banked."""
        done += self._banked
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._wants_bar():
            from tqdm.auto import tqdm

            self._bar = tqdm(
                total=self._total, initial=done, unit=f" {self._unit}", unit_scale=True, leave=False
            )

    def bank(self, work: int) -> None:
        """Add the work of a finished part, so that the next part can report from zero."""
        self._banked += work
        self.report(0)

    def deliver[Result](self, result: Result) -> Result:
        """Return ``result``, unless the kernel was stopped: then raise what stopped it."""
        if isinstance(self.error, KeyboardInterrupt):
            raise Interrupted(result) from None
        if self.error is not None:
            raise self.error
        return result

    def _wants_bar(self) -> bool:
        if self._show is not None:
            return self._show
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        return is_watched and time.monotonic() - self._began > _QUIET_SECONDS
