"""Reports of how far a factorization has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

listener: ContextVar[Callable[[float], object] | None] = ContextVar("getrf.progress", default=None)


class _Bar:
    """One line on standard error for each call that reports before its end."""

    width = 40

    def __init__(self) -> None:
        self.percent: int | None = None

    def __call__(self, fraction: float) -> None:
        percent = int(100 * fraction)
        if percent == self.percent or (percent == 100 and self.percent is None):
            return
        self.percent = percent
        done = "#" * (self.width * percent // 100)
        print(f"\rgetrf [{done:{self.width}}] {percent:3}%", end="", file=sys.stderr, flush=True)
        if percent == 100:
            self.end()

    def end(self) -> None:
        if self.percent is not None:
            print(file=sys.stderr)
        self.percent = None


@contextmanager
def progress(callback: Callable[[float], object] | None = None) -> Iterator[None]:
    """Inside `with getrf.progress():`, long factorizations show a bar on standard error.

    With a callback, they call that instead, with fractions that rise to 1. It must not call getrf. An exception from
    it ends the call. A factorization on a GPU that reports waits for the device. JAX's calls do not report.
    """
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be callable or None, not {type(callback).__name__}")
    bar = _Bar()
    token = listener.set(bar if callback is None else callback)
    try:
        yield
    finally:
        listener.reset(token)
        bar.end()
