"""Interrupting work at each moment at which it looks for a signal."""

import _thread
import gc
import signal
from functools import partial


class Rearm:
    """Raises the signal again once the handler that returns it is over, and with no bytecode."""

    __del__ = staticmethod(partial(_thread.interrupt_main, signal.SIGUSR1))


def count_chances(work, interrupt_at=None):
    """How often `work` looks for a signal. At the given time, it finds Ctrl-C."""
    count, is_on = 0, True

    def handle(*_):
        nonlocal count
        count += is_on
        if is_on and count == interrupt_at:
            raise KeyboardInterrupt
        return Rearm() if is_on else None

    gc.disable()  # Python drops an interrupt that strikes in a finalizer
    previous = signal.signal(signal.SIGUSR1, handle)
    try:
        Rearm()
        work()
    finally:
        is_on = False
        signal.signal(signal.SIGUSR1, previous)
        gc.enable()
    return count
