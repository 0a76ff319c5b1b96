"""Real servers for a vault, on loopback, and real restic as the judge of what is in it."""

import fcntl
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

from . import HostError, install, wine

USER = "harbourmaster"
PASSWORD = "slack-water-at-noon"
_S3_PACKAGES = ("moto[s3]==5.2.7", "flask==3.1.3", "flask-cors==6.1.0")
_S3_SERVER = """
import logging, sys, urllib.request
from moto.server import ThreadedMotoServer

logging.disable()
server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
port = server.get_host_and_port()[1]
request = urllib.request.Request(f"http://127.0.0.1:{port}/{sys.argv[1]}", method="PUT")
urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
print(port, flush=True)
sys.stdin.read()
"""


def webdav(folder: Path) -> None:
    """Print the port of `rclone serve webdav`, and serve until stdin closes."""
    # Tests change the folder themselves, so rclone must remember nothing of it.
    options = ["--config", os.devnull, "--dir-cache-time", "0s", "--addr", "127.0.0.1:0"]
    login = ["--user", USER, "--pass", PASSWORD]
    command = ["rclone", "serve", "webdav", str(folder), *options, *login]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
        assert server.stderr
        try:
            ports = (re.search(rb"http://127.0.0.1:(\d+)", line) for line in server.stderr)
            found = next(filter(None, ports), None)
            if not found:
                raise HostError("rclone did not start")
            threading.Thread(target=server.stderr.read, daemon=True).start()
            print(found[1].decode(), flush=True)
            sys.stdin.read()
        finally:
            server.kill()


def s3(bucket: str) -> int:
    """Print the port of moto's S3, which has `bucket` and takes any key, until stdin closes."""
    return subprocess.run([_s3_python(), "-c", _S3_SERVER, bucket], check=False).returncode


def restic(repository: str, arguments: list[str]) -> int:
    """Run it, with the first line of stdin as the password. It writes nothing to the repository."""
    environment = {
        "PATH": os.environ["PATH"],
        "RESTIC_PASSWORD": sys.stdin.readline().strip(),
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    words = [word if "://" in word else str(wine.local(word)) for word in [repository, *arguments]]
    command = ["restic", "--no-cache", "--no-lock", "--repo", *words]
    return subprocess.run(command, stdin=subprocess.DEVNULL, env=environment).returncode


def _s3_python() -> Path:
    venv = install.cache_dir() / "s3"
    python, mark = venv / "bin" / "python", venv / "installed"
    venv.parent.mkdir(parents=True, exist_ok=True)
    with open(venv.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests may call this in parallel
        if mark.exists() and mark.read_text() == str(_S3_PACKAGES):
            return python
        for command in (
            [sys.executable, "-m", "venv", "--clear", str(venv)],
            [str(python), "-m", "pip", "install", "-q", *_S3_PACKAGES],
        ):
            if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
                raise HostError("could not install moto")
        mark.write_text(str(_S3_PACKAGES))
    return python
