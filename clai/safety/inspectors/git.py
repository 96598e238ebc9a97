"""git checkout, which switches branch or discards edits depending on whether its operand is a file."""

from collections.abc import Iterator

from clai.core.risk import Risk
from clai.safety.arguments import Call
from clai.safety.steps import IfExists, Note, Step


def checkout(call: Call) -> Iterator[Step]:
    discards = Note(Risk.DANGER, "git checkout discards uncommitted changes")
    names_paths = any(word.text == "--" for word in call.words[:-1]) or len(call.operands) > 1
    if names_paths or any("*" in word.text or word.text.startswith(":") for word in call.operands):
        yield discards
    else:
        yield from (IfExists(word, discards) for word in call.operands)
