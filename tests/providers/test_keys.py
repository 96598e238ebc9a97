import subprocess
import sys

import pytest

from clai.core.errors import ClaiError, Kind
from clai.providers import keys
from clai.providers.hosted import HostedProvider
from clai.store.settings import Settings


def test_the_config_comes_first_then_the_command_then_the_variable(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "third\n")
    command = r"printf 'second\r\nlogin: me\n'"
    assert keys.find(Settings(key="first", key_command=command)) == keys.Key("first", "the config")
    assert keys.find(Settings(key_command=command)) == keys.Key("second", "key_command")
    assert keys.find(Settings()) == keys.Key("third", "OPENAI_API_KEY")
    assert "third" not in repr(keys.find(Settings()))


@pytest.mark.parametrize(
    "api",
    [
        "http://api.openai.com/v1",
        "https://api.openai.com:8443/v1",
        "https://api.openai.com.example/v1",
        "https://api.openai.com@host.example/v1",
        "https://host.example/api.openai.com",
        "https://api.anthropic.com/v1",
        "https://[",
    ],
)
def test_a_vendors_variable_is_for_its_own_host_only(monkeypatch, api):
    monkeypatch.setenv("OPENAI_API_KEY", "canary123")
    assert not keys.find(Settings(api=api))
    assert not keys.available(Settings(api=api))


def test_each_azure_customer_has_a_host_of_their_own(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "canary123")
    assert keys.find(Settings(api="https://mine.openai.azure.com/openai/v1")).value == "canary123"


def test_asking_whether_there_is_a_key_runs_nothing(work):
    assert keys.available(Settings(key_command="touch ran"))
    assert not list(work.iterdir())


@pytest.mark.parametrize("command", ["echo canary; exit 3", "echo; echo canary", "echo canary; exec sleep 9"])
def test_a_failed_command_is_explained_without_its_output(monkeypatch, command):
    monkeypatch.setattr(keys, "COMMAND_SECONDS", 0.2)
    with pytest.raises(ClaiError, match="key_command") as caught:
        keys.find(Settings(key_command=command))
    assert "canary" not in caught.value.message + caught.value.hint


def test_the_command_leaves_piped_input_alone_and_httpx_stays_unloaded():
    code = (
        "import sys; from clai.providers import keys;"
        "print(keys.find(keys.Settings(key_command='cat; echo k')).value, input(), 'httpx' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], input="piped", text=True) == "k piped False\n"


def test_a_vendor_with_no_key_is_refused_before_there_is_a_connection():
    with pytest.raises(ClaiError) as caught:
        HostedProvider(Settings())
    assert (caught.value.kind, "OPENAI_API_KEY" in caught.value.hint) == (Kind.AUTH, True)
