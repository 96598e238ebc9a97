"""A model's Markdown on the terminal, with nothing hidden and nothing obeyed."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement
from rich.segment import Segment, SegmentLines, Segments
from rich.text import Text

from clai.core.text import readable

# Without HTML, `<file>` in an answer stays on screen; without entities, `&#13;` cannot become a control character.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("entity")


class _PlainCode(CodeBlock):
    """Indented and with no background, so that it suits any theme."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.text.plain.rstrip("\n").split("\n"):
            yield Text(f"  {line}", "cyan", overflow="fold")


class _Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "fence": _PlainCode,
        "code_block": _PlainCode,
    }

    def __init__(self, markdown: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(readable(markdown))


class Growing:
    """The end of an unfinished answer: as much as fits on the screen, so that it can be redrawn."""

    def __init__(self, markdown: Callable[[], str]) -> None:
        self._markdown = markdown

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = list(Segment.split_lines(_unpadded(console, self._markdown())))
        yield SegmentLines(lines[-max(console.height - 2, 1) :], new_lines=True)


def show(console: Console, markdown: str) -> None:
    console.print(Segments(_unpadded(console, markdown)))


def _unpadded(console: Console, markdown: str) -> Iterator[Segment]:
    """rich pads each line to the full width, which spoils copying and resizing."""
    for line in console.render_lines(_Prose(markdown), pad=False):
        while line and not line[-1].text.strip():
            line.pop()
        for segment in line:
            yield Segment(readable(segment.text.rstrip() if segment is line[-1] else segment.text), segment.style)
        yield Segment.line()
