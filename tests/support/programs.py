"""Programs that some tests need and that a developer's machine may lack."""

import os
import shutil

import pytest


def require(name):
    """The program's path. Without it the test is skipped, except in CI, where a skip would go unnoticed."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}, which is not installed")
    return path
