"""Reporting the progress of long work. The command line decides how to show it."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with the stage, the steps done and the steps in all.
listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)


def track(steps: Iterable[T], stage: str, total: int = 0) -> Iterator[T]:
    """Yield each step, telling the listener. `total` is needed where `steps` has no length."""
    tell = listener.get() or (lambda stage, done, total: None)
    total = len(steps) if isinstance(steps, Sized) else total
    tell(stage, 0, total)
    for done, step in enumerate(steps, start=1):
        yield step
        tell(stage, done, total)
