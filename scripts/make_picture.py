"""Record a real run of the installed clai as docs/images/clai.svg: `python -m scripts.make_picture`.

Only the model's words are scripted. The verdicts, the prompt and the output are clai's own, on throwaway files.
"""

import os
import sysconfig
import tempfile
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

from tests.support.model_server import ModelServer
from tests.support.terminal import Terminal

PICTURE = Path(__file__).parent.parent / "docs" / "images" / "clai.svg"
COLUMNS, CELL_WIDTH, CELL_HEIGHT, PADDING = 76, 9, 21, 18
PROMPT = "demo> "
# pyte calls yellow brown.
THEME = {
    "background": "#1c2027",
    "default": "#dde2ea",
    "red": "#ff7b72",
    "green": "#8fd18a",
    "brown": "#e5c07b",
    "magenta": "#d2a8ff",
    "cyan": "#6cc7d9",
}


def make_files(folder: Path) -> None:
    sizes = {"src/main.c": 48_000, "src/parser.c": 131_000, "src/lexer.c": 22_000, "src/cli.c": 9_000}
    for name, size in (sizes | {f"build/part{number}.o": 16_000 for number in range(214)}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"x" * size)


def record(home: Path, model: ModelServer) -> pyte.Screen:
    make_files(home / "demo")
    (home / ".config").mkdir()
    settings = f"api={model.url}\nkey=unused\nmodel=scripted-stand-in\nrisk_appetite=1\n"
    (home / ".config" / "clai.cfg").write_text(settings, encoding="utf-8")
    model.reply("find src -name '*.c' -exec wc -c {} + | sort -rn | head -n 4", "Lists the C files by size in bytes.")
    model.reply("rm -rf build", "Removes the build folder and all that is in it.", "danger zone")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
    env = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", "PS1": f"\\n{PROMPT}"}
    with Terminal(["bash", "--norc", "--noprofile"], env, home / "demo", COLUMNS) as terminal:
        terminal.wait_for(PROMPT)
        terminal.enter("clai which C files are the biggest")
        terminal.wait_for(PROMPT, count=2)
        terminal.enter("clai get rid of the build output")
        terminal.wait_for("]:")
        screen: pyte.Screen = terminal.screen
        return screen


def draw(screen: pyte.Screen, theme: dict[str, str]) -> str:
    rows = [row for row in range(screen.cursor.y + 1) if row or screen.display[0].strip()]
    width, height = screen.columns * CELL_WIDTH + 2 * PADDING, len(rows) * CELL_HEIGHT + 2 * PADDING
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        ' font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15" xml:space="preserve">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{theme["background"]}"/>',
        *(shape for place, row in enumerate(rows) for shape in draw_row(screen, row, place, theme)),
        "</svg>\n",
    ]
    return "\n".join(lines)


def draw_row(screen: pyte.Screen, row: int, place: int, theme: dict[str, str]) -> Iterator[str]:
    cells = [screen.buffer[row][column] for column in range(screen.columns)]
    column, top = 0, PADDING + place * CELL_HEIGHT
    for (colour, bold, reverse), run in groupby(cells, key=lambda cell: (cell.fg, cell.bold, cell.reverse)):
        letters = [cell.data for cell in run]
        whole, fill = "".join(letters), theme[colour]
        left = PADDING + (column + len(whole) - len(whole.lstrip())) * CELL_WIDTH
        column += len(letters)
        if not (text := whole.strip()):
            continue
        length = len(text) * CELL_WIDTH
        if reverse:
            yield f'<rect x="{left}" y="{top}" width="{length}" height="{CELL_HEIGHT}" fill="{fill}"/>'
            fill = theme["background"]
        weight = ' font-weight="bold"' if bold else ""
        yield f'<text x="{left}" y="{top + 16}" textLength="{length}" fill="{fill}"{weight}>{escape(text)}</text>'


def main() -> None:
    with tempfile.TemporaryDirectory() as home, ModelServer() as model:
        picture = draw(record(Path(home).resolve(), model), THEME)
    PICTURE.parent.mkdir(exist_ok=True)
    PICTURE.write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
