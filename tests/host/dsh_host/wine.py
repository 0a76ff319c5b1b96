"""Run DSH's Windows build under Wine. `serve` turns that on for the commands that it starts."""

import os
import select
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from . import HostError

SWITCH = "DSH_HOST_WINDOWS"
IS_USED = SWITCH in os.environ
_DRIVES = Path(os.environ.get("WINEPREFIX", ""), "dosdevices")
C_DRIVE = _DRIVES / "c:"
if IS_USED:  # DSH finds its native modules only if it is started on C:
    tempfile.tempdir = str(C_DRIVE / "windows/temp")


def native(path: Path) -> str:
    """The path as DSH is to see it. One that `local` gave keeps its drive."""
    if not IS_USED:
        return str(path)
    path = path.absolute()
    drive, *rest = path.relative_to(_DRIVES).parts if _DRIVES in path.parents else ("z:", path)
    return str(PureWindowsPath(drive.upper() + "\\", *rest))


def local(text: str) -> Path:
    """The reverse of `native`. Any other text is a path as it stands."""
    path = PureWindowsPath(text)
    if not IS_USED or not path.is_absolute():
        return Path(text)
    return _DRIVES.joinpath(path.drive.lower(), *path.parts[1:])


def module(path: Path) -> str:
    """Node.js imports no absolute Windows path, only its URL."""
    return PureWindowsPath(native(path)).as_uri() if IS_USED else str(path)


class Process(subprocess.Popen[bytes]):
    """Node.js under Wine cannot open Unix pipes, so the driver talks over a loopback socket."""

    def __init__(self, command: list[str], env: dict[str, str], cwd: Path, log: IO[bytes]) -> None:
        kept = ("WINEPREFIX", "WINEDEBUG", "WINEDLLOVERRIDES", "USER")
        env = {**env, **{key: os.environ[key] for key in kept if key in os.environ}}
        del env["TMPDIR"]  # Debian's Wine 10 aborts if it is set
        with socket.create_server(("127.0.0.1", 0)) as server:
            env["DSH_HOST_PORT"] = str(server.getsockname()[1])
            super().__init__(
                ["wine", *command],
                env=env,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            while not select.select([server], [], [], 0.1)[0]:
                if self.poll() is not None:
                    said = Path(log.name).read_text()[:4000]
                    raise HostError(f"DSH exited with status {self.returncode}: {said}")
            self.socket = server.accept()[0]
        self.stdin, self.stdout = self.socket.makefile("wb"), self.socket.makefile("rb")

    def communicate(self, input: object = None, timeout: float | None = None) -> Any:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)
        self.wait(timeout)
