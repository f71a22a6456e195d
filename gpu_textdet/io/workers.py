"""Running work ahead of its consumer, in order and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_setting_threads = threading.Lock()


@contextmanager
def worker_pool(threads: int | None = None) -> Iterator[tuple[Executor, int]]:
    """A pool of `threads`, by default one for each core that PyTorch may use, and the number of those cores.

    Whole photos side by side keep cores busier than one photo split among them, so each worker runs
    PyTorch on one thread. The caller's setting is left as it was.
    """
    import torch  # late, so that `map_ahead` can be used without it

    with _setting_threads:
        cores = torch.get_num_threads()

    def use_one_thread() -> None:
        with _setting_threads:
            torch.get_num_threads()  # applies the default to this thread now, rather than later
            torch.set_num_threads(1)
            # That also changed the default for new threads. Only another thread can put it back.
            restorer = threading.Thread(target=torch.set_num_threads, args=(cores,))
            restorer.start()
            restorer.join()

    with thread_pool(threads or cores, use_one_thread) as pool:
        yield pool, cores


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
