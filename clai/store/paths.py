"""Where clai's files live. The config and the history are where CLAI keeps them. Nothing is created here."""

import os
import sys
from pathlib import Path

if sys.platform != "linux":
    # Slow to import, and on Linux it would only tell us the XDG folders.
    import platformdirs


def config_file() -> Path:
    """CLAI looks in ~/.config whatever XDG_CONFIG_HOME says."""
    return _override("CLAI_CONFIG") or Path.home() / ".config" / "clai.cfg"


def history_file() -> Path:
    return _override("CLAI_HISTORY") or state_dir() / "history_com.json"


def state_dir() -> Path:
    return _xdg("XDG_STATE_HOME", ".local/state")


def config_dir() -> Path:
    """The folder for what the user writes besides settings, such as AGENTS.md."""
    if sys.platform == "linux":
        return _xdg("XDG_CONFIG_HOME", ".config")
    else:  # noqa: RET505 (mypy skips the other platform's branch only in this form)
        return platformdirs.user_config_path("clai", appauthor=False, roaming=True)


def tools_dir() -> Path:
    """The MCP manifests, which CLAI keeps here on every system."""
    return _override("CLAI_TOOLS_DIR") or _xdg("XDG_CONFIG_HOME", ".config") / "tools.d"


def cache_dir() -> Path:
    if sys.platform == "linux":
        return _xdg("XDG_CACHE_HOME", ".cache")
    else:  # noqa: RET505
        return platformdirs.user_cache_path("clai", appauthor=False)


def _override(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)).absolute() if value else None


def _xdg(variable: str, default: str) -> Path:
    """The XDG specification says to ignore a relative path."""
    base = Path(os.environ.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "clai"
