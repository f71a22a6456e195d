"""Getting the pipeline's code ready quickly, and saying so when that cannot be."""

import gc
from functools import cache
from importlib import import_module

from gpu_textdet.cli.console import say


@cache
def prepare() -> None:
    # PyTorch makes a great many lasting objects. Collecting among them, now and at exit, costs half a second.
    gc.disable()
    try:
        import_module("gpu_textdet.pipeline")
    finally:
        gc.freeze()
        gc.enable()
    from gpu_textdet.ops.kernels import when_compiling

    when_compiling(lambda: say("Compiling CPU kernels, which takes up to a minute. Later runs find them in a cache."))
