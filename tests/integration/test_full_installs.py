"""The real clai, installed with its dependencies in each supported way, then used away from the checkout."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from clai import __version__
from tests.integration.installers import ROOT, succeed
from tests.support.model_server import ModelServer
from tests.support.programs import require

pytestmark = pytest.mark.timeout(900)
slow = pytest.mark.slow


def python(version):
    running = f"{sys.version_info.major}.{sys.version_info.minor}"
    return sys.executable if version == running else require(f"python{version}")


def assert_does_the_main_job(command):
    assert succeed(command, "--version") == f"clai version {__version__}\n"
    succeed("bash", "-n", input=succeed(command, "shell-init", "bash"))
    assert json.loads(succeed(command, "--check", "--json", "git reset --hard"))["risk"] == "danger zone"
    Path("notes.txt").write_text("mine")
    with ModelServer() as model:
        variables = os.environ | {"CLAI_API": model.url, "CLAI_KEY": "canary123", "CLAI_MODEL": "test-model"}
        model.reply("ls", "Lists the files.")
        model.reply("mv notes.txt kept.txt", "Renames it.", risk="reversible change")
        assert succeed(command, "--risk-appetite", "1", "list", "files", env=variables) == "notes.txt\n"
        succeed(command, "--yes", "rename", "my", "notes", env=variables)
    assert os.listdir() == ["kept.txt"]
    succeed(command, "undo", "--yes")
    assert os.listdir() == ["notes.txt"]


def assert_runs_on(version, environment):
    assert (environment / "lib" / f"python{version}" / "site-packages" / "clai").is_dir()


@pytest.mark.parametrize(
    ("installer", "tool", "version"),
    [
        ("sh", "uv", "3.13"),
        pytest.param("sh", "venv", "3.11", marks=slow),
        pytest.param("ps1", "uv", "3.11", marks=slow),
        pytest.param("ps1", "venv", "3.13", marks=slow),
    ],
    indirect=["installer"],
)
def test_an_installer_installs_a_served_release(installer, server, release, tool, version):
    shutil.copytree(release, server.folder)
    if tool == "venv":
        installer.withhold("uv")
    installer.script = release / installer.script.name
    installer.variables |= {"PIP_NO_INDEX": None, "UV_OFFLINE": None}
    installer.succeeds(python=python(version))
    assert_runs_on(version, *installer.environments())
    assert_does_the_main_job(installer.command)


@slow
@pytest.mark.parametrize("version", ["3.11", "3.13"])
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("tool", ["pipx", "uv"])
def test_a_tool_installer_installs_clai(release, home, tool, source, version):
    package = next(release.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    places = {"PIPX_HOME": "", "PIPX_BIN_DIR": "bin", "UV_TOOL_DIR": "venvs", "UV_TOOL_BIN_DIR": "bin"}
    variables = os.environ | {name: str(home / folder) for name, folder in places.items()}
    # Left alone, pipx would hand the work to the uv on PATH.
    verb = ["install", "--backend", "pip"] if tool == "pipx" else ["tool", "install"]
    succeed(require(tool), *verb, "--python", python(version), package, env=variables)
    assert_runs_on(version, home / "venvs" / "clai-shell")
    assert_does_the_main_job(home / "bin" / "clai")


@slow
def test_make_install_stages_a_command_that_works_at_its_prefix(tmp_path):
    prefix, stage = tmp_path / "the prefix", tmp_path / "the stage"
    make = "make", "-C", ROOT, f"PREFIX={prefix}", f"DIST={tmp_path / 'the release'}"
    succeed(*make, "install", f"DESTDIR={stage}", f"PYTHON={sys.executable}")
    (stage / prefix.relative_to("/")).rename(prefix)
    assert_does_the_main_job(prefix / "bin" / "clai")
    succeed(*make, "uninstall")
    assert sorted(path.name for path in prefix.rglob("*")) == ["bin", "lib"]
