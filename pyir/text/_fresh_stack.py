"""Lets the parser and printer of attributes nest deeply on a small stack.

They recurse in C, which is fastest for the shallow values of real programs. After a fixed number
of levels they go on in a new thread, which has a stack of its own, and wait for it.
"""

from __future__ import annotations

import _thread
from collections.abc import Callable
from typing import Any

from pyir._storage._interrupts import copy_context


def on_fresh_stack(function: Callable[..., Any], *arguments: object) -> Any:
    """Call `function`. An interrupt waits until it has returned, as it shares our state."""
    results: list[Any] = []
    errors: list[BaseException] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            results.append(function(*arguments))
        except BaseException as error:
            errors.append(error)
        running.release()

    running.acquire()
    interrupt = None
    try:
        _thread.start_new_thread(copy_context().run, (run,))
    except RuntimeError:
        raise RecursionError("no thread can be started for a deeply nested value") from None
    except BaseException as error:  # a signal handler's, just after the start
        interrupt = error
    while not (results or errors):
        try:
            running.acquire()
        except BaseException as error:
            interrupt = error
    if interrupt is not None or errors:
        raise interrupt or errors.pop()
    return results.pop()
