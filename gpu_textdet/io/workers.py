"""Running work ahead of its consumer, in order and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_setting_threads = threading.Lock()


@contextmanager
def worker_pool() -> Iterator[tuple[Executor, int]]:
    """A thread for each core that PyTorch may use, and their number.

    Whole photos side by side keep cores busier than one photo split among them, so each worker runs
    PyTorch on one thread. The caller's setting is left as it was.
    """
    cores, use_one_thread = _one_thread_each()
    with thread_pool(cores, use_one_thread) as pool:
        yield pool, cores


@cache
def lasting_pool(threads: int, purpose: Hashable) -> Executor:
    """Such a pool that is kept for good. cuDNN keeps its plans by thread, and does not free them when one ends."""
    return ThreadPoolExecutor(threads, "gpu_textdet", _one_thread_each()[1])


def _one_thread_each() -> tuple[int, Callable[[], None]]:
    import torch  # late, so that `map_ahead` can be used without it

    with _setting_threads:
        cores = torch.get_num_threads()

    def use_one_thread() -> None:
        with _setting_threads:
            default = torch.get_num_threads()  # applies the default to this thread now, rather than later
            torch.set_num_threads(1)
            # That also changed the default for new threads. Only another thread can put it back.
            restorer = threading.Thread(target=torch.set_num_threads, args=(default,))
            restorer.start()
            restorer.join()

    return cores, use_one_thread


@contextmanager
def thread_pool(threads: int, prepare_thread: Callable[[], None] | None = None) -> Iterator[Executor]:
    """Work that has not begun is dropped on leaving, so an interrupted job stops soon."""
    pool = ThreadPoolExecutor(threads, "gpu_textdet", prepare_thread)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def map_ahead(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Like `map`, with up to `ahead` calls under way. If `items` fails, earlier results come out first."""
    pending: deque[Future[Result]] = deque()
    remaining = iter(items)
    while True:
        try:
            item = next(remaining)
        except Exception as end:
            while pending:
                yield pending.popleft().result()
            if isinstance(end, StopIteration):
                return
            raise
        pending.append(pool.submit(function, item))
        while pending and (len(pending) >= ahead or pending[0].done()):
            yield pending.popleft().result()
