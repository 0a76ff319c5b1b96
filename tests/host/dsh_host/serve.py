"""Run `dsh-host` with Windows DSH for tests under Wine, which cannot do so themselves.

A connection sends its arguments as one line of JSON, and is then the command's input and output.
A null byte ends the output; the exit status and the errors follow as JSON.
"""

import json
import os
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

from . import wine

PROGRAM = Path(__file__).parent.with_name("dsh-host")


class _Handler(socketserver.StreamRequestHandler):
    rbufsize = 0  # what follows the first line is the command's

    def handle(self) -> None:
        done = subprocess.run(
            [sys.executable, str(PROGRAM), *json.loads(self.rfile.readline())],
            stdin=self.connection,
            stdout=self.connection,
            stderr=subprocess.PIPE,
            env={**os.environ, wine.SWITCH: "1"},
            check=False,
        )
        ending = {"status": done.returncode, "errors": done.stderr.decode(errors="replace")}
        self.wfile.write(b"\0" + json.dumps(ending).encode())


def serve() -> None:
    """Print the port, and serve until stdin closes."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(server.server_address[1], flush=True)
        sys.stdin.read()
