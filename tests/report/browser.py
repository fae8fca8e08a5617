"""A page as headless Chromium sees it."""

import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest


class Page(HTMLParser):
    """The parsed `tags`, `attributes` and `text`, the `pixels`, and the browser's `log`."""

    def __init__(self, path, width=1200, height=5000):
        from matplotlib.image import imread

        super().__init__()
        program = shutil.which("chromium") or pytest.skip("needs Chromium")
        picture = path.with_suffix(".png")
        options = [
            *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *("--enable-logging=stderr", f"--user-data-dir={path.with_suffix('.profile')}"),
            *(f"--window-size={width},{height}", f"--screenshot={picture}", "--dump-dom"),
        ]
        done = subprocess.run(
            [program, *options, path.as_uri()], capture_output=True, check=True, timeout=120
        )
        self.tags, self.attributes, self.text = [], [], ""
        self.log = [line for line in done.stderr.decode().splitlines() if "CONSOLE" in line]
        self.pixels = np.rint(imread(picture)[..., :3] * 255)
        self.feed(done.stdout.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data

    def shows(self, colour):
        """Whether a patch of a colour such as "#0072b2" is on screen."""
        return (self.pixels == list(bytes.fromhex(colour[1:]))).all(-1).sum() > 50

    def is_self_contained(self):
        links = [value for name, value in self.attributes if name.endswith(("href", "src"))]
        active = {"script", "link", "iframe", "img", "object"} & set(self.tags)
        return not self.log and not active and all(link.startswith("#") for link in links)
