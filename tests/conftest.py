import pytest
import torch
from hypothesis import HealthCheck, settings

from gpu_textdet.ops.kernels import tensor_forms

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")

needs_cuda = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")]


@pytest.fixture(params=["kernels", "tensors", pytest.param("cuda", marks=needs_cuda)])
def device(request):
    """Runs a test on the compiled CPU kernels, on the tensor forms on the CPU, and on CUDA."""
    with tensor_forms(request.param == "tensors"):
        yield torch.device("cuda", 0) if request.param == "cuda" else torch.device("cpu")


@pytest.fixture(params=[pytest.param("cuda", marks=needs_cuda)])
def cuda(request):
    return torch.device("cuda", 0)
