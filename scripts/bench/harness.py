"""Starts servers on loopback, and calls them."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FITD = Path(os.environ["FITD"]).resolve()
CACHE = Path(os.environ["BENCH_DIR"])
DATA = CACHE / f"data-{os.environ.get('WORKLOAD_SEED', '0')}"
SCRIPTS = Path(__file__).parent

# Everything runs on two cores. When serving, the server has the first and wrk the second.
CORES = sorted(os.sched_getaffinity(0))[:2]

# An inherited choice of OpenBLAS kernels would slow the peers, whose OpenBLAS is newer.
PEER_ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}


def resident_megabytes(pid: int, measure: str) -> float:
    """`measure` is VmRSS for the present size, or VmHWM for the peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{measure}:\s*(\d+)", status)[0]) * 1024 / 1e6


@dataclass
class Server:
    process: "subprocess.Popen[bytes]"
    url: str

    def call(self, method: str, path: str, body: Any = None) -> Any:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.loads(reply.read() or "null")

    def train(self, name: str, request: dict[str, Any]) -> Any:
        return self.call("POST", f"/v1/models/{name}/train?wait=600", request)["model"]

    def megabytes(self, measure: str) -> float:
        return resident_megabytes(self.process.pid, measure)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def pinned(command: list[Any], cores: list[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]


@contextmanager
def running(
    command: list[Any], cores: list[int], env: dict[str, str] | None = None
) -> Iterator[Server]:
    """Runs a server whose arguments name its port as {port}."""
    port = free_port()
    arguments = [str(part).format(port=port) for part in command]
    with subprocess.Popen(pinned(arguments, cores), env=env) as process:
        try:
            while not is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"{arguments[0]} did not start")
                time.sleep(0.001)
            yield Server(process, f"http://127.0.0.1:{port}")
        finally:
            process.terminate()


@contextmanager
def data_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        yield Path(folder)


@contextmanager
def fitd(folder: Path, *flags: str, cores: list[int] = CORES) -> Iterator[Server]:
    settings = ["--listen", "127.0.0.1:{port}", "--data-dir", folder, "--log-level", "error"]
    with running([FITD, *settings, *flags], cores) as server:
        yield server


@dataclass
class Load:
    rate: float
    p99_milliseconds: float


# The numbers all have nine digits, so that the rest of the request is formatted only once.
NUMBERING = """
local count, before, after = 100000000
request = function()
  if not before then
    after = "," .. wrk.body:sub(2)
    before = wrk.format(nil, nil, nil, member .. count .. after):sub(1, -#after - 10)
  end
  count = count + 1
  return before .. count .. after
end
"""


def load(url: str, body: Any, connections: int, seconds: int = 3, numbered: str = "") -> Load:
    """Posts the body over and over with wrk. `numbered` names a member that counts the posts."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write('wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n')
        script.write(f"wrk.body = [=[{json.dumps(body, separators=(',', ':'))}]=]\n")
        if numbered:
            script.write(f"local member = '{{\"{numbered}\":'\n{NUMBERING}")
        script.write('done = function(_, latency) print("p99", latency:percentile(99)) end\n')
        script.flush()
        wrk = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout=60s",
            "-s",
            script.name,
        ]
        report = subprocess.check_output(pinned([*wrk, url], CORES[1:]), text=True)
    if "Non-2xx" in report:
        raise RuntimeError(f"{url} refused requests:\n{report}")
    rate, p99 = re.findall(r"(?:Requests/sec:|p99)\s+([\d.]+)", report)
    return Load(float(rate), float(p99) / 1000)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    lines = ["| " + " | ".join(row) + " |" for row in [header, *rows]]
    print(lines[0], "|" + "---|" * len(header), *lines[1:], "", sep="\n", flush=True)
