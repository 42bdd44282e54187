"""Runs a command, and kills it with all that it started once it or our process has ended, however that came about.

A server should end when its input closes, but one that hangs does not. This script leads a process group.
"""

import os
import signal
import subprocess
import sys
import time


def main(parent: int, argv: list[str]) -> None:
    try:
        child = subprocess.Popen(argv)
    except OSError as error:
        sys.exit(f"{argv[0]}: {error.strerror}")
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the child gets it too, and may ignore it
    os.close(0)
    os.close(1)
    while child.poll() is None and os.getppid() == parent:
        time.sleep(0.05)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
