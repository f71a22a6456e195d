"""A pipeline that other processes can import."""

import os
import signal
from pathlib import Path

from gpu_textdet.io.decode import UnreadablePicture, load_picture, source_path
from gpu_textdet.results import Page


class Measurer:
    """Gives each picture's size. The first process to reach the path `fatal` is killed there."""

    def __init__(self, device="cpu", fatal=None, **settings):
        self.settings, self.fatal, self.seen = settings, fatal, []

    def stream(self, sources):
        for source in sources:
            path = source_path(source)
            self.seen.append(path)
            if path == self.fatal and not Path("killed").exists():
                Path("killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            try:
                picture = load_picture(source)
                yield Page(path, picture.width, picture.height)
            except UnreadablePicture as error:
                yield Page(path, error=str(error))
