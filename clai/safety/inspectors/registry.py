"""The inspectors that a rule can name with `inspect`."""

from collections.abc import Callable, Iterable

from clai.safety.arguments import Call
from clai.safety.inspectors import archives, awk, builtins, copying, find, git, probes, sed, transfers, wrappers
from clai.safety.steps import Step

INSPECTORS: dict[str, Callable[[Call], Iterable[Step]]] = {
    "7z-extract": archives.seven_zip,
    "awk": awk.inspect,
    "cd": builtins.cd,
    "compress": archives.compress,
    "copy": copying.copy,
    "curl": transfers.curl,
    "declare": builtins.declare,
    "env": wrappers.env,
    "find": find.inspect,
    "git-checkout": git.checkout,
    "httpie": probes.httpie,
    "link": copying.link,
    "move": copying.move,
    "nmap": probes.nmap,
    "printf": builtins.printf,
    "rclone": transfers.rclone,
    "read": builtins.read,
    "remote-input": wrappers.remote_input,
    "rsync": transfers.rsync,
    "s_client": probes.s_client,
    "scp": transfers.scp,
    "sed": sed.inspect,
    "shell": wrappers.shell,
    "tar-extract": archives.tar_extract,
    "tar-write": archives.tar_write,
    "test": builtins.test,
    "unzip": archives.unzip,
    "xargs": wrappers.xargs,
    "zip": archives.zip_write,
}
