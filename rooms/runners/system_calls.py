"""Writes the seccomp filter for bubblewrap, with the system's libseccomp. It closes ways around the limits."""

import ctypes
import errno
import socket

_DENIED = (
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget"),  # memory that no process is seen to hold
    "sched_setaffinity",  # the processors that are kept for the server
    *("add_key", "keyctl", "request_key"),  # the user's keyring, which no namespace hides
    *("io_uring_setup", "bpf", "perf_event_open", "userfaultfd"),  # the kernel's riskiest; the first evades filters
)
# Others, such as a virtual machine's line to its host, may lead out of the network namespace.
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, 16)  # 16 is netlink
_ALLOW, _FAIL_WITH = 0x7FFF0000, 0x00050000
_EQUAL, _GREATER = 4, 6


class _Comparison(ctypes.Structure):
    _fields_ = [("argument", ctypes.c_uint), ("how", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64)]


def write_filter(descriptor: int) -> None:
    """Writes the compiled filter to a file. Raises `OSError`."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(_ALLOW))

    def deny(name: str, code: int, only_if: _Comparison | None = None) -> None:
        number = library.seccomp_syscall_resolve_name(name.encode())
        condition = (1, ctypes.byref(only_if)) if only_if else (0, None)
        if library.seccomp_rule_add_array(rules, _FAIL_WITH | code, number, *condition):
            raise OSError(f"libseccomp cannot filter {name}. Upgrade it.")

    for name in _DENIED:
        deny(name, errno.ENOSYS)  # so that programs fall back on another way
    for family in set(range(max(_FAMILIES))) - set(_FAMILIES):
        deny("socket", errno.EAFNOSUPPORT, _Comparison(0, _EQUAL, family))
    deny("socket", errno.EAFNOSUPPORT, _Comparison(0, _GREATER, max(_FAMILIES)))
    if library.seccomp_export_bpf(rules, descriptor):
        raise OSError("libseccomp could not write its filter.")
