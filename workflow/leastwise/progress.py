"""One line on a terminal that says how far long work has come."""

import sys
import threading
import time
from typing import Self

QUIET_SECONDS = 1.0
REDRAW_SECONDS = 0.25
# Ctrl-C reaches the main thread alone. The others learn of it here, when they next report progress.
INTERRUPTED = threading.Event()


class Progress:
    def __init__(self, label: str) -> None:
        self.label = label
        self.due = time.monotonic() + QUIET_SECONDS
        self.drawn = False
        # The process's own, which `leastwise run` leaves in place when it holds Snakemake's output back.
        self.terminal = sys.__stderr__ if sys.__stderr__ and sys.__stderr__.isatty() else None

    def __enter__(self) -> Self:
        return self

    def show(self, state: str) -> None:
        if INTERRUPTED.is_set() and threading.current_thread() is not threading.main_thread():
            raise KeyboardInterrupt
        if (now := time.monotonic()) >= self.due and self.terminal:
            self.due, self.drawn = now + REDRAW_SECONDS, True
            print(f"\r\033[K{self.label}: {state}", end="", file=self.terminal, flush=True)

    def __exit__(self, *error: object) -> None:
        if self.drawn:
            print("\r\033[K", end="", file=self.terminal, flush=True)
