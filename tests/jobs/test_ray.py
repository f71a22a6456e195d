import shutil
import tarfile
from functools import partial
from pathlib import Path

import pytest

from gpu_textdet.errors import InputError
from gpu_textdet.jobs import RayCluster, run_job
from gpu_textdet.jobs.ray_actor import Actor
from gpu_textdet.jobs.ray_cluster import plan_actors
from gpu_textdet.jobs.ray_connection import connected_ray
from tests.jobs.stand_in import Measurer


@pytest.fixture
def two_cores(monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    with connected_ray(num_cpus=2, num_gpus=0, object_store_memory=100 * 2**20) as ray:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        assert "dashboard" not in ray._private.worker.global_worker.node.all_processes
        yield


def test_two_actors_resume_a_job_and_survive_the_death_of_one(two_cores):
    for number in range(5, 80):
        shutil.copy("in/2.png", f"in/{number}.png")
    with tarfile.open("s.tar", "w") as shard:
        shard.add("in")
    inputs, notes = ["in", "s.tar", "./in/9.png", "./s.tar"], []
    run_job(Measurer(), inputs, "local.jsonl")
    run_job(Measurer(), ["in/1.png", "s.tar/in/1.png"], "ray.jsonl")
    # Late in the shard, so that part of its task's output has been handed over already.
    cluster = RayCluster(partial(Measurer, fatal="s.tar/in/8.png"), say=notes.append)
    summary = run_job(cluster, inputs, "ray.jsonl", draw="drawn")
    assert Path("killed").exists() and notes == ["Running on Ray with 2 cpu actors"]
    assert (summary.pictures, summary.failures) == (156, 2) and len(list(Path("drawn").iterdir())) == 154
    assert sorted(Path("ray.jsonl").read_text().splitlines()) == sorted(Path("local.jsonl").read_text().splitlines())
    assert run_job(cluster, "in", "ray.jsonl").pictures == 0


def test_the_plan_follows_the_cluster():
    nodes = [{"CPU": 4.0}, {"CPU": 16.0, "GPU": 2.0}]
    assert plan_actors(nodes, "auto") == plan_actors(nodes, "cuda") == ("cuda", 2, 8, 1)
    assert plan_actors(nodes, "cpu") == ("cpu", 20, 1, 0)
    with pytest.raises(InputError, match="Ray sees no GPU"):
        plan_actors(nodes[:1], "cuda")


@pytest.mark.parametrize(
    ("make_pipeline", "cause"),
    [(partial(Measurer, weights="b"), 'weights was "a" and is now "b"'), (int, "could not start: TypeError")],
)
def test_an_actor_that_cannot_give_the_same_records_says_why(monkeypatch, make_pipeline, cause):
    pytest.importorskip("ray")
    monkeypatch.setattr("torch.set_num_threads", lambda cores: None)
    (result,) = Actor(make_pipeline, {"weights": "a"}, "cpu", 1, ".", None, set())._results(["in/1.png"])
    assert cause in str(result)
