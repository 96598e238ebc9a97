import io

import pytest
from rich.console import Console

from clai.ui import prose


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("Use **cp** <file>", "Use cp <file>\n"),
        ("a&#13;b \x1b[2J", "a&#13;b <\\e>[2J\n"),
        ("[docs](http://localhost/x)", "docs (http://localhost/x)\n"),
        ("![a chart](x.png)", "a chart (x.png)\n"),
        ("<http://localhost/%1B>", "http://localhost/<\\e> (http://localhost/%1B)\n"),
        ("9. one\n   - two\n10. three", "9. one\n   - two\n10. three\n"),
        ("```\ncat <<END\n  a\nEND\n```", "cat <<END\n  a\nEND\n"),
        ("```sh\nls *.a *.b\n```", "  ls *.a *.b\n"),
    ],
)
def test_markdown_hides_nothing_and_obeys_nothing(markdown, shown):
    console = Console(file=io.StringIO(), width=60)
    prose.show(console, markdown)
    assert console.file.getvalue().lstrip("\n") == shown


@pytest.mark.parametrize(
    "markdown", [">" * 30 + " a", "- " * 30 + "a", "*" * 3000 + "a" + "*" * 3000], ids=["quote", "list", "bold"]
)
def test_markdown_nested_too_deeply_is_shown_as_written(markdown):
    console = Console(file=io.StringIO(), soft_wrap=True)
    prose.show(console, markdown)
    assert console.file.getvalue() == markdown + "\n"
