"""How compiled kernels are declared, announced and spread over the cores."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .errors import notes

T = TypeVar("T")
R = TypeVar("R")
Function = TypeVar("Function", bound=Callable[..., Any])

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def _compiled(function: Function, **options: Any) -> Any:
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def kernel(function: Function) -> Function:
    """Compile a function once and keep it on disk. No fast-math: results must not depend on the processor."""
    compiled = _compiled(function, nogil=True)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _CompileNotice.cure = "No folder can keep them: set NUMBA_CACHE_DIR to a writable one."
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile a step of a kernel inline, so that loops over it still vectorise."""
    return cast(Function, _compiled(function, forceinline=True, no_cpython_wrapper=True))


class _CompileNotice(event.Listener):
    cure = "This happens once."
    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("mlccompiler."):
            self.given = True
            notes.info("compiling kernels, which takes a few seconds. %s", self.cure)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())

_thread = threading.local()


def fan_out(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Run `map` on all cores, in order. Work that is already on a worker stays there."""
    items = list(items)
    if len(items) < 2 or THREADS < 2 or hasattr(_thread, "is_worker"):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(THREADS, initializer=lambda: setattr(_thread, "is_worker", True))
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def in_parts(work: Callable[[int, int], None], count: int, part: int) -> None:
    """Call `work(first, stop)` on all cores for runs of at most `part` that together cover `count`."""
    for _ in fan_out(lambda first: work(first, min(first + part, count)), range(0, count, part)):
        pass
