"""What both installers promise, tried with tiny stand-in releases."""

import os
import shutil

import pytest

from tests.integration.installers import run, succeed
from tests.integration.releases import stand_in


@pytest.fixture
def working(installer, server):
    """An installer that has installed 1.0, and a server that is empty again."""
    stand_in(server.folder, "1.0")
    installer.succeeds()
    shutil.rmtree(server.folder)
    return installer


def put_other_command(installer, words):
    installer.command.parent.mkdir(parents=True, exist_ok=True)
    installer.command.unlink(missing_ok=True)
    installer.command.write_text(f"#!/bin/sh\necho {words}\n")
    installer.command.chmod(0o755)


@pytest.mark.parametrize("tool", ["uv", "venv"])
def test_install_upgrade_and_uninstall(installer, server, home, tool):
    if tool == "venv":
        installer.withhold("uv")
    settings = home / ".config" / "clai.cfg"
    settings.parent.mkdir()
    settings.write_text("model=mine\n")
    for version in ("1.0", "2.0"):
        stand_in(server.folder / version, version)
        said = installer.succeeds(repository=f"{server.url}/{version}/")
        assert installer.installed() == version
        assert f"Add {installer.command.parent} to PATH." in said
        [environment] = installer.environments()
        assert ("\nuv = " in (environment / "pyvenv.cfg").read_text()) == (tool == "uv")
        assert os.listdir(installer.command.parent) == ["clai"]

    installer.succeeds(uninstall=True)
    assert installer.files() == {}
    assert settings.read_text() == "model=mine\n"
    assert "has put no clai in" in installer.fails(uninstall=True)


@pytest.mark.parametrize("name", ["clai_shell-2.0-py3-none-any.whl", "constraints.txt"])
def test_a_bad_checksum_leaves_the_working_version(working, server, name):
    stand_in(server.folder, "2.0")
    with (server.folder / name).open("ab") as file:
        file.write(b"\n")
    assert f"{name} does not match its checksum" in working.fails()
    assert working.installed() == "1.0"


def test_a_cut_download_leaves_the_working_version(working, server):
    wheel = stand_in(server.folder, "2.0")
    server.cuts_wheels = True
    assert wheel.name in working.fails()
    assert working.installed() == "1.0"


FAULTS = {
    "unmet dependency": ({"requires": "rich"}, "Could not install clai_shell-2.0"),
    "wrong version": ({"reports": "2.0.1"}, 'reports "clai version 2.0.1", not version 2.0'),
    "crash": ({"program": "raise ImportError"}, "does not start"),
}


@pytest.mark.parametrize("tool", ["uv", pytest.param("venv", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("fault", "complaint"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_wheel_leaves_the_working_version(working, server, tmp_path, tool, fault, complaint):
    if tool == "venv":
        working.withhold("uv")
    working.variables |= {"UV_CACHE_DIR": str(tmp_path / "empty"), "PIP_FIND_LINKS": None}
    stand_in(server.folder, "2.0", **fault)
    assert complaint in working.fails()
    assert working.installed() == "1.0"


def test_an_old_python_is_named_before_anything_is_downloaded(installer, server):
    installer.provide_script("python3", "echo Python 3.9.18")
    assert "needs Python 3.11 or newer, but python3 is Python 3.9.18" in installer.fails(python="python3")
    installer.withhold("uv")
    assert "needs Python 3.11 or newer, but python3 is Python 3.9.18" in installer.fails()
    installer.withhold("python3")
    assert "python3 was not found" in installer.fails()
    assert server.requests == []


@pytest.mark.parametrize("variable", ["PATH", "UV_PYTHON_SEARCH_PATH"])
def test_a_newer_python_is_found_behind_an_old_one(installer, server, work, variable):
    (installer.programs / "python3").rename(work / ("python3.12" if variable == "PATH" else "python3"))
    installer.variables[variable] = f"{installer.programs}:{work}" if variable == "PATH" else str(work)
    installer.provide_script("python3", "echo Python 3.10.13")
    stand_in(server.folder, "1.0")
    installer.succeeds()
    assert installer.installed() == "1.0"


def test_another_clai_is_kept_and_comes_back(installer, server):
    stand_in(server.folder, "1.0")
    for other in ("first", "second"):
        put_other_command(installer, other)
        assert "clai.previous" in installer.succeeds()
    installer.succeeds()
    kept = {file.name: succeed(file) for file in installer.command.parent.iterdir()}
    assert kept == {"clai": "clai version 1.0\n", "clai.previous": "second\n", "clai.previous.1": "first\n"}
    installer.succeeds(uninstall=True)
    assert installer.installed() == "second"


def test_a_link_to_another_clai_is_replaced_without_touching_its_target(installer, server, work):
    put_other_command(installer, "other")
    installer.command.symlink_to(installer.command.rename(work / "clai.sh"))
    stand_in(server.folder, "1.0")
    installer.succeeds()
    assert (installer.installed(), succeed(work / "clai.sh")) == ("1.0", "other\n")
    installer.succeeds(uninstall=True)
    assert installer.command.readlink() == work / "clai.sh"


def test_another_spelling_of_the_folder_finds_the_same_install(working, server, work):
    (work / "link").symlink_to(working.prefix)
    stand_in(server.folder, "2.0")
    for spelling in (f"../{working.prefix.name}/./bin/.", "link/bin"):
        working.succeeds(bin_dir=spelling)
        assert (os.listdir(working.command.parent), len(working.environments())) == (["clai"], 1)
    working.succeeds(uninstall=True)
    assert working.files() == {}


def test_uninstall_leaves_a_clai_that_came_from_elsewhere(working):
    put_other_command(working, "other")
    assert "came from elsewhere" in working.succeeds(uninstall=True)
    assert (working.installed(), working.environments()) == ("other", [])


def test_a_repository_gives_its_latest_release_or_a_tag(installer, server):
    for version in ("1.0", "2.0"):
        stand_in(server.folder / f"owner/name/releases/download/v{version}", version)
    server.redirects["/owner/name/releases/latest/download"] = "/owner/name/releases/download/v2.0"
    installer.succeeds(repository="owner/name")
    assert installer.installed() == "2.0"
    installer.succeeds(repository=f"{server.url}/owner/name.git", version="v1.0")
    assert installer.installed() == "1.0"
    assert "Could not get" in installer.fails(repository="owner/name", version="v3.0")


def test_a_folder_of_several_versions_needs_a_choice(installer, work):
    for version in ("1.0", "2.0"):
        stand_in(work / "my [old] releases", version)
    installer.variables["CLAI_REPOSITORY"] = "my [old] releases"
    assert "holds 1.0 2.0. Choose one" in installer.fails()
    installer.variables["CLAI_VERSION"] = "3.0"
    assert "holds 1.0 2.0, not 3.0" in installer.fails()
    installer.succeeds(version="1.0", bin_dir="it's here/")
    assert succeed(work / "it's here" / "clai") == "clai version 1.0\n"


def test_checksums_as_windows_saves_them_are_read(installer, server):
    stand_in(server.folder, "1.0")
    checksums = server.folder / "checksums.txt"
    rows = [line.split() for line in checksums.read_text().splitlines()]
    checksums.write_text("".join(f"{digest.upper()} *{name}\r\n\r\n" for digest, name in rows), encoding="utf-8-sig")
    installer.succeeds()
    assert installer.installed() == "1.0"


def test_bad_input_is_named(installer, server, work):
    server.folder.mkdir()
    (server.folder / "checksums.txt").write_text("<html>Sign in</html>")
    (work / "file").touch()
    (work / "taken" / "clai").mkdir(parents=True)
    assert "lists no wheel" in installer.fails()
    assert "./missing is not a folder, a URL or OWNER/NAME" in installer.fails(repository="./missing")
    assert "A version looks like" in installer.fails(version="../1")
    assert "file is not a folder" in installer.fails(bin_dir="file")
    assert "clai is a folder" in installer.fails(bin_dir="taken")
    installer.variables["CLAI_REPOSITORY"] = None
    assert "Say where the release is" in installer.fails()


def test_help_names_the_variables_and_installs_nothing(installer, server):
    said = installer.succeeds(help=True)
    assert [name for name in ("REPOSITORY", "VERSION", "BIN_DIR", "PYTHON") if f"CLAI_{name}" not in said] == []
    assert server.requests == []


@pytest.mark.parametrize("installer", ["ps1"], indirect=True)
def test_powershell_installs_under_local_app_data(installer, server, home):
    stand_in(server.folder, "1.0")
    installer.variables |= {"CLAI_BIN_DIR": None, "LOCALAPPDATA": str(home)}
    installer.succeeds()
    assert succeed(home / "Programs/clai/bin/clai") == "clai version 1.0\n"


def test_a_repository_is_looked_for_on_github_itself(installer):
    """Each downloader is replaced by one that fails, so nothing leaves this machine."""
    installer.variables["CLAI_GITHUB_URL"] = None
    installer.withhold("curl")
    installer.provide_script("curl", "exit 22")
    words = installer.words(repository="owner/name")
    if installer.kind == "ps1":
        script = f"function Invoke-WebRequest {{ throw 'offline' }}; & '{installer.script}' -Repository owner/name"
        words = [*installer.launch[:-1], "-Command", script]
    done = run(*words, env=installer.environment)
    assert "https://github.com/owner/name/releases/latest/download/" in done.stderr
