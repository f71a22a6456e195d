"""Spreading a job over GPUs and machines with Ray Data: one actor a device."""

import pickle
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from gpu_textdet.errors import ComputeError, InputError
from gpu_textdet.io.credentials import public_path
from gpu_textdet.io.names import is_shard
from gpu_textdet.io.path_set import PathSet
from gpu_textdet.jobs.ray_actor import Actor
from gpu_textdet.jobs.ray_connection import LOCAL, connected_ray
from gpu_textdet.jobs.work import Pipeline, Work
from gpu_textdet.results import Page

_MOST_FILES_A_TASK = {"cpu": 64, "cuda": 1024}
_MOST_RETRIES = 3  # a picture that crashes its actor every time must not hold the job for ever


class Plan(NamedTuple):
    device: str
    actors: int
    cores_each: int
    gpu_share: float = 0


class RayCluster:
    """Stands in for a pipeline in `run_job`.

    Args:
        make_pipeline: a picklable call that takes `device=`, such as `partial(TextReader, min_score=0.6)`.
        address: "local" starts Ray on this machine, and "auto" or "HOST:PORT" joins a cluster. If this
            process is connected to Ray already, that is used.
        device: "cuda" for an actor on each GPU, "cpu" for one on each core, or "auto" for GPUs if there are any.
        say: is told which actors start.
        actors_per_gpu: more than one spreads the host's Python work over cores, at the cost of GPU memory.
    """

    def __init__(
        self,
        make_pipeline: Callable[..., Pipeline],
        address: str = LOCAL,
        device: str = "auto",
        say: Callable[[str], object] = lambda note: None,
        actors_per_gpu: int = 1,
    ) -> None:
        if actors_per_gpu < 1:
            raise InputError(f"a GPU needs at least one actor, got {actors_per_gpu}")
        if find_spec("ray") is None:
            raise InputError("Ray is not installed; install it with: pip install 'gpu-textdet[ray]'")
        if device not in ("auto", "cpu", "cuda"):
            raise InputError(f"with Ray the device is auto, cpu or cuda, not {device}; see CUDA_VISIBLE_DEVICES")
        self._make_pipeline, self._address, self._device, self._say = make_pipeline, address, device, say
        self._actors_per_gpu = actors_per_gpu
        self.settings = make_pipeline(device="cpu").settings

    @contextmanager
    def connected(self) -> Iterator[Work]:
        """Gives the call that does a job's work, once the cluster is known to be usable."""
        with connected_ray(self._address) as ray:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            yield partial(self._pages, ray, plan_actors(nodes, self._device, self._actors_per_gpu))

    def _pages(
        self, ray: Any, plan: Plan, files: Iterable[str], done: PathSet, draw: Path | None
    ) -> Generator[Page, None, None]:
        listed = PathSet()
        to_do = (file for file in files if (is_shard(file) or public_path(file) not in done) and listed.add(file))
        try:
            for row in self._results(ray, plan, to_do, done, draw):
                result = pickle.loads(row["result"])
                if isinstance(result, Exception):
                    raise result
                yield from (page for page in result if done.add(page.path))
        except ray.exceptions.RayError as error:
            raise ComputeError(f"Ray stopped the job: {' '.join(str(error).split())}") from error

    def _results(
        self, ray: Any, plan: Plan, files: Iterable[str], done: PathSet, draw: Path | None
    ) -> Iterable[dict[str, bytes]]:
        device, actors, cores, gpu_share = plan
        tasks = [{"files": pickle.dumps(task)} for task in _tasks(list(files), _MOST_FILES_A_TASK[device], actors)]
        if not tasks:
            return ()
        actors = min(actors, len(tasks))
        self._say(f"Running on Ray with {actors} {device} actor{'s' * (actors > 1)}")
        earlier = deepcopy(done)  # a task that is run again must give the same rows, while `done` grows
        dataset = ray.data.from_items(tasks, override_num_blocks=len(tasks))
        dataset.context.target_max_block_size = 1  # or Ray holds results back until it has megabytes
        dataset.context.enable_progress_bars = dataset.context.print_on_execution_start = False
        dataset.context.execution_options.preserve_order = False
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # nothing else limits the retries yet
        return dataset.map_batches(
            Actor,
            fn_constructor_args=(self._make_pipeline, self.settings, device, cores, str(Path.cwd()), draw, earlier),
            compute=ray.data.ActorPoolStrategy(size=actors),
            batch_size=None,
            batch_format="pyarrow",
            num_cpus=cores,
            num_gpus=gpu_share,
            max_task_retries=_MOST_RETRIES,
        ).iter_rows()


def plan_actors(nodes: list[dict[str, float]], device: str, per_gpu: int = 1) -> Plan:
    """One actor a core, or `per_gpu` a GPU, from the resources of each node.

    >>> plan_actors([{"CPU": 4}, {"CPU": 32, "GPU": 4}, {"CPU": 12, "GPU": 2}], "auto")
    Plan(device='cuda', actors=6, cores_each=6, gpu_share=1.0)
    >>> plan_actors([{"CPU": 16, "GPU": 1}], "cuda", per_gpu=4)
    Plan(device='cuda', actors=4, cores_each=4, gpu_share=0.25)
    """
    with_gpus = [node for node in nodes if node.get("GPU", 0) >= 1]
    if device != "cpu" and with_gpus:
        cores = min(node.get("CPU", 0) // (node["GPU"] * per_gpu) for node in with_gpus)
        return Plan("cuda", per_gpu * sum(int(node["GPU"]) for node in with_gpus), int(cores), 1 / per_gpu)
    if device == "cuda":
        raise InputError("cannot use cuda: Ray sees no GPU; check the nodes with `ray status`")
    if not (actors := sum(int(node.get("CPU", 0)) for node in nodes)):
        raise InputError("Ray has no CPU to work on; start its worker nodes first")
    return Plan("cpu", actors, 1)


def _tasks(files: list[str], most_files: int, actors: int) -> Iterator[list[str]]:
    """A shard is a task of its own, so that one actor reads it from end to end.

    Large tasks keep Ray's overhead low. They shrink towards the end, so that the actors finish together.
    """
    yield from ([file] for file in files if is_shard(file))
    loose, start = [file for file in files if not is_shard(file)], 0
    while start < len(loose):
        size = min(most_files, max(most_files // 16, (len(loose) - start) // (4 * actors)))
        yield loose[start : start + size]
        start += size
