"""Synthetic scenes with exact character labels, for training, tests and examples."""

from gpu_textdet.training.synthetic.fonts import installed_fonts
from gpu_textdet.training.synthetic.labels import Scene, SceneLine, SceneWord
from gpu_textdet.training.synthetic.scenes import SceneMaker

__all__ = ["Scene", "SceneLine", "SceneMaker", "SceneWord", "installed_fonts"]
