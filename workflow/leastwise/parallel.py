"""Work on blocks with several cores. Results keep their order, so no sum depends on the core count."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache

CORES = ContextVar("cores", default=1)


@cache
def shared_pool(cores: int) -> ThreadPoolExecutor:
    """One pool for all the rules that run at a time, so that together they keep to `--cores`."""
    return ThreadPoolExecutor(cores)


def in_order[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    cores = CORES.get()
    if cores == 1:
        yield from map(work, items)
        return
    waiting: deque[Future[Result]] = deque()
    for item in items:
        waiting.append(shared_pool(cores).submit(work, item))
        if len(waiting) > cores:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
