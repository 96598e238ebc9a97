"""The launcher: answers what needs nothing loaded, and hands the rest to `cli`."""

import sys

from clai import __version__


def main() -> int:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(f"clai version {__version__}")
        return 0
    try:
        from clai.cli import startup

        return startup.launch(arguments)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
