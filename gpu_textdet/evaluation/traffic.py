"""Counting what would cost time on a GPU, on any device: launches, host syncs, transfers and bytes moved."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gpu_textdet.io.decode import Source
from gpu_textdet.pipeline import TextDetector

_WAITING_OPS = {
    "nonzero",
    "item",
    "_local_scalar_dense",
    "masked_select",
    "_unique2",
    "unique_consecutive",
    "equal",
    "is_nonzero",
}
_INDEXING_OPS = {"index", "index_put", "index_put_"}


class _Ops(TorchDispatchMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = op.overloadpacket.__name__
        result = op(*args, **kwargs or {})
        by_mask = name in _INDEXING_OPS and any(index is not None and index.dtype == torch.bool for index in args[1])
        self.counts["syncs"] += name in _WAITING_OPS or by_mask
        if name == "lift_fresh":  # a host array on its way to the device
            self.counts["uploads"] += 1
        elif not op.is_view:
            self.counts["launches"] += 1
            self.counts["bytes written"] += sum(one.nbytes for one in tree_leaves(result) if isinstance(one, Tensor))
        return result


class _Downloads(TorchFunctionMode):
    """On a CPU these calls dispatch no op."""

    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self.counts = counts

    def __torch_function__(self, call: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if call in (Tensor.cpu, Tensor.tolist):
            self.counts.update({"syncs": 1, "downloads": 1, "bytes down": args[0].nbytes})
        return call(*args, **kwargs or {})


@contextmanager
def counting() -> Iterator[Counter[str]]:
    """Count in this thread. A launch is an op that is no view, so one that needs several kernels counts once."""
    counts: Counter[str] = Counter()
    with _Downloads(counts), _Ops(counts):
        yield counts


def traffic_by_stage(pipeline: TextDetector, batch: Sequence[Source]) -> dict[str, Counter[str]]:
    """The counts for one batch, decoding aside. On a CPU, the pipeline must run its tensor forms."""
    stages: dict[str, Counter[str]] = defaultdict(Counter)
    with counting() as counts:

        def note(stage: str, _: object) -> None:
            if stage != "decoding":
                stages[stage] += counts
            counts.clear()

        pipeline.watch(batch, note)
    return dict(stages)
