"""The spinner and the progress bar. At most one shows at a time, and only on a terminal."""

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from clai.core.events import Progress
from clai.core.text import size_of, visible


class Activity:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._live: Live | None = None

    def wait(self, label: str) -> None:
        frames = "dots" if self._console.encoding.startswith("utf") else "line"
        self._show(Spinner(frames, Text(label, "dim"), style="dim"))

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
