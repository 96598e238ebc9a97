"""Programs with manual pages, installed under a prefix of the test's own."""

import gzip


def page(*heads):
    return "".join(f".TP\n{head}\nDoes something.\n" for head in heads)


def install(prefix, name, source=None, program="#!/bin/sh\n"):
    for folder in ("bin", "share/man/man1"):
        (prefix / folder).mkdir(parents=True, exist_ok=True)
    (prefix / "bin" / name).write_text(program, encoding="utf-8")
    (prefix / "bin" / name).chmod(0o755)
    if source:
        (prefix / f"share/man/man1/{name}.1.gz").write_bytes(gzip.compress(source.encode()))
