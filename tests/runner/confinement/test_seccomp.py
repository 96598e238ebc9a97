"""The filter's numbers are the kernel's, and it denies what it is asked to."""

import ctypes
import errno
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from clai.runner.confinement import seccomp

pytestmark = pytest.mark.skipif(not seccomp.is_available(), reason="no seccomp filters")

CALLS = seccomp.ATTRIBUTES | seccomp.MOUNTS | seccomp.SOCKETS | seccomp.IO_URING | seccomp.IOCTL
FIRST_SHARED_NUMBER = 424


def filtered(action, **denied):
    with ThreadPoolExecutor(1, initializer=lambda: seccomp.deny(**denied)) as thread:
        return thread.submit(action).result()


def error_of(name):
    """With null arguments, which could do nothing even if the call got through."""
    number = CALLS[name][list(seccomp.MACHINES).index(os.uname().machine)]
    assert ctypes.CDLL(None, use_errno=True).syscall(number, *[ctypes.c_long(0)] * 6) == -1
    return ctypes.get_errno()


@pytest.mark.parametrize(("column", "header"), [(0, "x86_64-linux-gnu/asm/unistd_64.h"), (1, "asm-generic/unistd.h")])
def test_the_numbers_are_those_of_the_kernel_headers(column, header):
    if not (path := Path("/usr/include", header)).exists():
        pytest.skip("no kernel headers")
    known = {name: int(number) for name, number in re.findall(r"#define __NR_(\w+)\s+(\d+)", path.read_text("utf-8"))}
    for name, row in CALLS.items():
        newer_than_header = name not in known and row[0] == row[1] >= FIRST_SHARED_NUMBER
        assert newer_than_header or row[column] == known.get(name), name


@pytest.mark.parametrize(
    ("name", "error"), [("mount", errno.EPERM), ("mount_setattr", errno.EPERM), ("io_uring_setup", errno.ENOSYS)]
)
def test_mounts_and_rings_are_always_closed(name, error):
    assert filtered(lambda: error_of(name), attributes=False, sockets=False) == error


def test_attributes_and_sockets_are_denied_separately(work):
    filtered(lambda: os.utime(work), attributes=False, sockets=True)
    filtered(lambda: socket.socket().close(), attributes=True, sockets=False)
    with pytest.raises(PermissionError):
        filtered(lambda: os.utime(work), attributes=True, sockets=False)
    with pytest.raises(PermissionError):
        filtered(socket.socket, attributes=False, sockets=True)


def test_a_call_of_the_x32_abi_is_fatal(work):
    getpid = [sys.executable, "-c", "import ctypes; ctypes.CDLL(None).syscall(0x40000000 + 39)"]
    assert filtered(lambda: subprocess.call(getpid), attributes=False, sockets=False) == -signal.SIGSYS
