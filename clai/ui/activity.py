"""The spinner, the progress bar and an answer that is still arriving. One shows at a time, on a terminal."""

from collections.abc import Callable

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from clai.core.events import Progress
from clai.core.text import size_of, visible
from clai.ui import prose


class Activity:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._live: Live | None = None

    def wait(self, label: str) -> None:
        frames = "dots" if self._console.encoding.startswith("utf") else "line"
        self._show(Spinner(frames, Text(label, "dim"), style="dim"))

    def stream(self, markdown: Callable[[], str]) -> None:
        """Show an answer as it grows. It is taken down like the spinner, so only a whole answer stays on screen."""
        self._show(prose.Growing(markdown))

    def advance(self, progress: Progress) -> None:
        if progress.done >= progress.total:
            self.stop()
            return
        amount = size_of if progress.in_bytes else "{:,}".format
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(progress.total, progress.done, width=24, complete_style="cyan")
        row.add_row(Text(visible(progress.label)), bar, f"{amount(progress.done)} of {amount(progress.total)}")
        self._show(row)

    def stop(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _show(self, what: RenderableType) -> None:
        if self._live:
            self._live.update(what)
        elif self._console.is_interactive:
            self._live = Live(what, console=self._console, transient=True, redirect_stdout=False, redirect_stderr=False)
            self._live.start(refresh=True)
