"""Runs a script that was written for a cluster on this machine alone."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress

HOST = "127.0.0.1"
HUNG_AFTER_S = 300
# Of an option that is given twice, each program takes the last.
STAND_INS = """
set -e
srun() { "$@"; }
sleep() { :; }
once_listening() { until [ -s scheduler.json ]; do command sleep 0.1; done; "$PYTHON" -m "$@"; }
beamscout() { once_listening beamscout "$@" --set trials=1; }
dask() {
  set -- "$@" --host "$HOST" --no-dashboard --dashboard-address "$HOST:0"
  case $1 in
    scheduler) "$PYTHON" -m dask "$@" --port "$PORT" --scheduler-file scheduler.json ;;
    worker) once_listening dask "$@" --nworkers 1 ;;
  esac
}
"""


def run_with_one_worker(script):
    """The script's exit status. Its scheduler has a free port, and its study one trial."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    script = script.replace("HEAD", HOST).replace("$(hostname)", HOST).replace(":8786", f":{port}")
    assert set(re.findall(r"\w+://[^\s\"]+", script)) == {f"tcp://{HOST}:{port}"}
    # A line that would have a machine to itself goes to the background.
    script = re.sub(r"(?m)^dask [^&\n]*$", r"\g<0> &", script)
    names = os.environ | {"PYTHON": sys.executable, "HOST": HOST, "PORT": str(port)}
    shell = subprocess.Popen(["bash", "-c", STAND_INS + script], env=names, start_new_session=True)
    try:
        return shell.wait(HUNG_AFTER_S)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
