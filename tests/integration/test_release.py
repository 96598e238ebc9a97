import hashlib
import sys
import tarfile
import zipfile

from clai import __version__
from tests.integration.installers import ROOT, run, succeed

WHEEL = f"clai_shell-{__version__}-py3-none-any.whl"
SDIST = f"clai_shell-{__version__}.tar.gz"


def names_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def test_every_file_of_a_release_has_its_checksum(release):
    listed = dict(line.split()[::-1] for line in (release / "checksums.txt").read_text().splitlines())
    assert set(listed) == {WHEEL, SDIST, "constraints.txt", "install-release.sh", "install-release.ps1"}
    assert listed == {name: hashlib.sha256((release / name).read_bytes()).hexdigest() for name in listed}


def test_the_wheel_holds_the_whole_package_and_nothing_else(release):
    files = [file for file in (ROOT / "clai").rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    shipped = {name for name in names_in(release / WHEEL) if ".dist-info/" not in name}
    assert shipped == {file.relative_to(ROOT).as_posix() for file in files}


def test_the_sdist_builds_the_same_wheel(release, work):
    with tarfile.open(release / SDIST) as archive:
        archive.extractall(work, filter="data")
    succeed(sys.executable, work / f"clai_shell-{__version__}/scripts/release.py", "again")
    assert (work / "again" / WHEEL).read_bytes() == (release / WHEEL).read_bytes()


def test_only_the_tag_that_matches_the_version_is_built(work):
    build = sys.executable, ROOT / "scripts/release.py", "built", "--tag"
    done = run(*build, f"v{__version__}.1")
    assert (done.returncode, list(work.iterdir())) == (1, [])
    assert f"calls for v{__version__}." in done.stderr
    succeed(*build, f"v{__version__}")
    assert (work / "built" / WHEEL).exists()
