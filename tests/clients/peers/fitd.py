"""A test case with a daemon of its own. $FITD is the program."""

import json
import os
import re
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any


def await_address(daemon: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + 30
    while daemon.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"127\.0\.0\.1:\d+", log.read_text()):
            return found[0]
        time.sleep(0.02)
    raise RuntimeError(f"fitd did not start:\n{log.read_text()}")


class Refusal(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"{status} {body}")
        self.status = status


class DaemonTest(unittest.TestCase):
    address: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="fitd-peers-")))
        flags = ["--listen", "127.0.0.1:0", "--data-dir", str(folder / "data")]
        with open(folder / "log", "wb") as log:
            daemon = subprocess.Popen([os.environ["FITD"], *flags], stderr=log)
        cls.addClassCleanup(daemon.wait)
        cls.addClassCleanup(daemon.terminate)
        cls.address = await_address(daemon, folder / "log")

    @classmethod
    def send(cls, path: str, body: bytes | None = None, method: str | None = None) -> bytes:
        """A GET, or a POST if there is a body. An error status raises Refusal."""
        request = urllib.request.Request(f"http://{cls.address}{path}", body, method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as reply:
                return bytes(reply.read())
        except urllib.error.HTTPError as error:
            raise Refusal(error.code, error.read().decode()) from None

    @classmethod
    def call(cls, path: str, body: bytes | None = None, method: str | None = None) -> Any:
        return json.loads(cls.send(path, body, method))
