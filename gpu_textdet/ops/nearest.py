"""Nearest neighbours in L1: by faiss on the CPU, and by tensor ops elsewhere."""

import torch
from torch import Tensor

from gpu_textdet.ops.kernels import check_tensor, use_kernel

_SPARE = 8  # neighbours fetched beyond those wanted, so that ties at the last place are broken alike
_DISTANCES_AT_ONCE = 1 << 27


def nearest_l1(queries: Tensor, vectors: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The (Q, count) distances and indices of each query's nearest vectors. Of equals, the earlier comes first.

    >>> nearest_l1(torch.tensor([[0.0, 0.0]]), torch.tensor([[2.0, 2.0], [0.0, 3.0]]), 5)
    (tensor([[3., 4.]]), tensor([[1, 0]]))
    """
    check_tensor(vectors, torch.float32, "N, D")
    check_tensor(queries, torch.float32, f"Q, {vectors.shape[1]}")
    fetched = min(count + _SPARE, len(vectors))
    if use_kernel(queries) and len(queries):
        import faiss  # late: on macOS its OpenMP must load after PyTorch's

        faiss.omp_set_num_threads(torch.get_num_threads())
        nearest = faiss.knn(queries.contiguous().numpy(), vectors.contiguous().numpy(), fetched, faiss.METRIC_L1)
        distances, indices = map(torch.from_numpy, nearest)
    else:
        parts = queries.split(max(1, _DISTANCES_AT_ONCE // len(vectors)))
        found = [torch.cdist(part, vectors, p=1).topk(fetched, largest=False) for part in parts]
        distances, indices = (torch.cat(column) for column in zip(*found, strict=True))
    indices, order = indices.sort(1)
    distances, order = distances.gather(1, order).sort(dim=1, stable=True)
    return distances[:, :count], indices.gather(1, order[:, :count])
