"""Builds bubblewrap's command line. It hides the host, and `prlimit`, a filter and a watch add the limits."""

import os
import pwd
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from meetingroom.lib.sizes import MB
from rooms.runners.system_calls import write_filter

SHARED_MEMORY, MOST_OPEN_FILES = 64 * MB, 1024
_ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "USER": "seat", "LANG": "C.UTF-8"}


def prepare(job: dict[str, Any], stack: ExitStack) -> tuple[list[str], dict[str, Any]]:
    """Returns the arguments that go before the command, and the options for `Popen`. Raises `OSError`."""
    if not (program := shutil.which("bwrap")):
        raise OSError("bwrap is not on PATH. Install the package bubblewrap.")
    rules, passwd, hosts = (stack.enter_context(TemporaryFile(buffering=0)) for _ in range(3))  # noqa: SIM115
    write_filter(rules.fileno())
    passwd.write(b"seat:x:1000:1000::/tmp:/bin/sh\n")
    hosts.write(b"127.0.0.1 localhost sandbox\n::1 localhost\n")
    for file in (rules, passwd, hosts):
        file.seek(0)
    argv = [
        *(program, "--unshare-all", "--unshare-user", "--die-with-parent", "--clearenv"),
        "--disable-userns",  # in a namespace of its own, it could mount a disk of any size
        *("--uid", "1000", "--gid", "1000", "--hostname", "sandbox", "--seccomp", str(rules.fileno())),
        *("--proc", "/proc", "--dev", "/dev"),
        *("--size", str(SHARED_MEMORY), "--tmpfs", "/dev/shm", "--size", str(job["disk"]), "--tmpfs", "/tmp"),
        *("--ro-bind-data", str(passwd.fileno()), "/etc/passwd", "--ro-bind-data", str(hosts.fileno()), "/etc/hosts"),
        *(word for path in job["system_paths"] for word in ("--ro-bind-try", path, path)),
        *(word for path in job["folders"] for word in ("--ro-bind", path, path)),
        *(word for path in ("/proc", "/dev", "/") for word in ("--remount-ro", path)),
        *(word for pair in (_ENVIRONMENT | job["environment"]).items() for word in ("--setenv", *pair)),
        # Set inside, where processes are counted apart. A limit on address space would break Node and Go.
        *("--", "/usr/bin/prlimit", f"--nproc={job['processes']}", f"--data={job['memory']}"),
        *(f"--nofile={MOST_OPEN_FILES}", "--core=0", "--msgqueue=0", "--nice=0", "--rtprio=0", "--"),
    ]
    _spare_the_server()
    return argv, {"pass_fds": [file.fileno() for file in (rules, passwd, hosts)], **_identity(job["user"])}


def _spare_the_server() -> None:
    """Keeps to half of the processors, and goes first if the machine runs out of memory. The sandbox inherits both."""
    processors = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, processors[len(processors) // 2 :])
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _identity(user: str) -> dict[str, Any]:
    """Names the account to switch to, if this is root, whom no limit on processes binds."""
    if os.getuid() != 0:
        return {}
    try:
        account = pwd.getpwnam(user)
    except KeyError:
        raise OSError(f"There is no user {user}.") from None
    if account.pw_uid == 0:
        raise OSError(f"The user {user} is root, whom no limit on processes binds.")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
