"""Runs an untrusted command in bubblewrap, and reports what it printed and which files it changed.

The root is a small tmpfs filled from a tar image. There is no network, no host process and no writable host path.
"""

import os
import subprocess
from dataclasses import dataclass
from functools import cache

SECONDS = 5
_MIB = 1024 * 1024
_MOST_READ = 16 * _MIB
_NOBODY = 65534
_SEPARATOR = b"\0--section--\0"

_BWRAP = f"""
    bwrap --unshare-all --unshare-user --disable-userns --cap-drop ALL --die-with-parent --new-session
    --uid 0 --gid 0 --hostname sandbox --size {64 * _MIB} --tmpfs / --size {4 * _MIB} --tmpfs /run
    --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/sbin /sbin --symlink usr/lib /lib
    --symlink usr/lib64 /lib64 --ro-bind-try /etc/alternatives /etc/alternatives
    --proc /proc --remount-ro /proc --dev /dev --remount-ro /dev --dir /tmp --dir /root --chdir /
    --clearenv --setenv PATH /usr/sbin:/usr/bin --setenv HOME /root --setenv USER root --setenv SHELL /bin/bash
    --setenv TERM xterm --setenv LANG C.UTF-8
    prlimit --core=0 --nproc=128 --as={1024 * _MIB} --fsize={16 * _MIB}
""".split()

_BUILD = r"""
printf '%s\n' root:x:0:0:root:/root:/bin/bash nobody:x:65534:65534:nobody:/:/usr/sbin/nologin >/etc/passwd
printf '%s\n' root:x:0: users:x:100: nogroup:x:65534: >/etc/group
printf '%s\n' /bin/sh /bin/bash >/etc/shells
echo 127.0.0.1 sandbox localhost >/etc/hosts
echo sandbox >/etc/hostname
echo nameserver 127.0.0.53 >/etc/resolv.conf
ln -s /usr/lib/os-release /etc/os-release
ln -s /proc/mounts /etc/mtab
cat >"/$1" && chmod +x "/$1" && bash "/$1" >/dev/null 2>&1
tar -c --sort=name --anchored --exclude={usr,bin,sbin,lib,lib64,proc,dev,run,etc/alternatives} *
"""

_RUN = rf"""
section() {{ printf '\0--section--\0'; }}
files() {{ find / -mindepth 1 -regex '/\(usr\|proc\|dev\|run\|etc/alternatives\)' -prune -o "$@"; }}
tar -xp --no-same-owner || exit
timeout -s KILL {SECONDS} bash -c "$1" bash </dev/null >/run/out 2>/run/err
printf %s $?
kill -KILL -1
section; head -c {_MIB} /run/out
section; head -c {_MIB} /run/err
section; files -type d -printf '%p\0d %m\0\0' -o -type l -printf '%p\0l %l\0\0' -o -printf '%p\0%y %m %n\0%T@\0'
section; files -type f -exec md5sum -z {{}} +
"""


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str = ""
    stderr: str = ""
    changes: frozenset[tuple[str, str]] = frozenset()
    """Each changed path, with what became of it."""
    finished: bool = True
    """False if it hit a limit or wrecked the sandbox."""


@dataclass(frozen=True)
class _File:
    state: str
    modified: str


def build(name: str, script: bytes) -> bytes:
    """An image of the files that a setup script makes."""
    image = _sandboxed(_BUILD, name, script)
    if not image:
        raise SystemExit("The sandbox did not start. It needs Linux, user namespaces and bubblewrap 0.8 or later.")
    return image


def run(image: bytes, command: str) -> Run:
    sections = _sections(image, command)
    if len(sections) != 5 or not sections[0].isdigit():
        return Run(-1, finished=False)
    status, stdout, stderr, listing, sums = sections
    changes = _changes(_untouched(image), _files(listing, sums))
    return Run(int(status), stdout, stderr, changes, finished=status != "137")


@cache
def _untouched(image: bytes) -> dict[str, _File]:
    *_, listing, sums = _sections(image, "true")
    return _files(listing, sums)


def _files(listing: str, sums: str) -> dict[str, _File]:
    digests = {path: digest for digest, _, path in (line.partition("  ") for line in sums.split("\0"))}
    fields = iter(listing.split("\0"))
    return {
        path: _File(f"{kind} {digests.get(path, '')}", modified)
        for path, kind, modified in zip(fields, fields, fields, strict=False)
    }


def _changes(before: dict[str, _File], after: dict[str, _File]) -> frozenset[tuple[str, str]]:
    """A new time stamp counts only if nothing else changed, because `sed -i` rewrites even what it leaves alike."""
    removed = {(path, "removed") for path in before.keys() - after.keys()}
    written = {
        (path, new.state) for path, new in after.items() if path not in before or before[path].state != new.state
    }
    return frozenset(removed | written or {(path, "touched") for path in after if before[path] != after[path]})


def _sections(image: bytes, command: str) -> list[str]:
    printed = _sandboxed(_RUN, command.replace("\0", ""), image)
    return [section.decode("utf-8", "replace") for section in printed.split(_SEPARATOR)]


def _sandboxed(script: str, argument: str, stdin: bytes) -> bytes:
    # The real root owns the device nodes that the sandbox borrows, and is exempt from the limit on processes.
    user = _NOBODY if os.geteuid() == 0 else None
    with open(os.memfd_create("stdin"), "w+b") as given:
        given.write(stdin)
        given.seek(0)
        with subprocess.Popen(
            ["timeout", "-s", "KILL", str(4 * SECONDS), *_BWRAP, "bash", "-c", script, "bash", argument],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            user=user,
            group=user,
            extra_groups=[] if user else None,
        ) as process:
            assert process.stdout
            return process.stdout.read(_MOST_READ)
