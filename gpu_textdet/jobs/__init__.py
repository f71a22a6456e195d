"""Runs that can be stopped and resumed, on this machine or through Ray."""

from gpu_textdet.jobs.ray_cluster import RayCluster
from gpu_textdet.jobs.run import Summary, run_job

__all__ = ["RayCluster", "Summary", "run_job"]
