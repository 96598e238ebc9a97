"""Build the files of a release into a folder: wheel, sdist, pinned versions, installers and their checksums."""

import argparse
import hashlib
import shutil
import sys
from pathlib import Path

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).resolve().parent.parent
COPIES = {
    "constraints.txt": "requirements.lock",
    "install-release.sh": "install-release.sh",
    "install-release.ps1": "install-release.ps1",
}


def build(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    builders = WheelBuilder(str(ROOT)), SdistBuilder(str(ROOT))
    files = [Path(file) for builder in builders for file in builder.build(directory=str(folder), versions=["standard"])]
    files += [Path(shutil.copy(ROOT / source, folder / name)) for name, source in COPIES.items()]
    return [*files, write_checksums(folder, files)]


def write_checksums(folder: Path, files: list[Path]) -> Path:
    checksums = folder / "checksums.txt"
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(files))
    checksums.write_text("".join(lines), encoding="utf-8", newline="\n")
    return checksums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tag", help="build only if this tag matches the version")
    options = parser.parse_args()
    expected = f"v{WheelBuilder(str(ROOT)).metadata.version}"
    if options.tag and options.tag != expected:
        sys.exit(f"The tag is {options.tag}, but the version in clai/__init__.py calls for {expected}.")
    print(*build(options.folder.absolute()), sep="\n")


if __name__ == "__main__":
    main()
