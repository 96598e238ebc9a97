import os
import sys
from pathlib import Path

import pytest

from tests.integration.installers import ROOT, Installer, succeed
from tests.integration.releases import ReleaseServer

# HOME is thrown away after each test, and the downloads are large.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


@pytest.fixture(autouse=True)
def _quiet_tools(monkeypatch, work):
    for name, value in {
        "PIP_CACHE_DIR": CACHE / "pip",
        "PIP_DISABLE_PIP_VERSION_CHECK": 1,
        "UV_CACHE_DIR": CACHE / "uv",
        "UV_PYTHON_DOWNLOADS": "never",
        "POWERSHELL_TELEMETRY_OPTOUT": 1,
        "POWERSHELL_UPDATECHECK": "Off",
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The folder of a real release of this checkout."""
    folder = tmp_path_factory.mktemp("release")
    succeed(sys.executable, ROOT / "scripts" / "release.py", folder)
    return folder


@pytest.fixture
def server(tmp_path):
    with ReleaseServer(tmp_path / "served files") as server:
        yield server


@pytest.fixture(params=["sh", "ps1"])
def installer(request, tmp_path, server):
    installer = Installer(request.param, tmp_path, server)
    installer.provide("uv")
    return installer
