"""The inspectors that a rule can name with `inspect`."""

from collections.abc import Callable, Iterable

from clai.safety.arguments import Call
from clai.safety.inspectors import awk, builtins, copying, find, git, sed, wrappers
from clai.safety.steps import Step

INSPECTORS: dict[str, Callable[[Call], Iterable[Step]]] = {
    "awk": awk.inspect,
    "cd": builtins.cd,
    "copy": copying.copy,
    "declare": builtins.declare,
    "env": wrappers.env,
    "find": find.inspect,
    "git-checkout": git.checkout,
    "link": copying.link,
    "move": copying.move,
    "printf": builtins.printf,
    "read": builtins.read,
    "remote-input": wrappers.remote_input,
    "sed": sed.inspect,
    "shell": wrappers.shell,
    "test": builtins.test,
    "xargs": wrappers.xargs,
}
