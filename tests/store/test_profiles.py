import pytest

from clai.core.errors import ClaiError
from clai.store import config
from clai.store.settings import Settings

FILE = """\
key=plain-key
api=https://plain.example/v1
model=plain-model
reasoning=high
tokens=7
profile.Work.api=https://work.example/v1
profile.work.key=work-key
profile.bare.provider=ollama
profile.big-2.1.model=big-model
profile.vault.key_command=pass show
"""


@pytest.fixture
def load(home, monkeypatch):
    (home / ".config").mkdir()

    def load(more="", environment=None, **overrides):
        (home / ".config" / "clai.cfg").write_text(FILE + more)
        for name, text in (environment or {}).items():
            monkeypatch.setenv(f"CLAI_{name}", text)
        return config.load(overrides, load.notices.append)

    load.notices = []
    return load


def test_a_profile_with_its_own_provider_inherits_nothing_of_the_other(load):
    assert load(profile="WORK") == Settings(profile="work", api="https://work.example/v1", key="work-key", tokens=7)
    assert load(profile="bare") == Settings(profile="bare", provider="ollama", tokens=7)
    assert load(profile="local") == Settings(profile="local", provider="local", tokens=7)
    assert not load.notices


def test_a_profile_without_one_only_changes_what_it_names(load):
    settings = load("profile=big-2.1")
    assert (settings.model, settings.key, settings.reasoning) == ("big-model", "plain-key", "high")


def test_a_profiles_key_command_replaces_the_plain_key(load):
    settings = load(profile="vault")
    assert (settings.key, settings.key_command) == ("", "pass show")


def test_the_environment_and_flags_beat_a_profile(load):
    assert load("profile=work", {"PROFILE": "big-2.1", "MODEL": "env"}).model == "env"
    assert load(model="flag").model == "flag"
    assert load(profile="bare").provider == "ollama"


def test_an_unknown_profile_is_an_error_that_lists_the_known(load):
    with pytest.raises(ClaiError, match="no profile named wrok") as raised:
        load(profile="wrok")
    assert config.profiles() == ("work", "bare", "big-2.1", "vault", "local")
    assert ", ".join(config.profiles()) in raised.value.hint


@pytest.mark.parametrize(
    ("environment", "profile", "key"),
    [
        ({"API": "https://other.example/v1"}, None, ""),
        ({"API": "http://plain.example/v1"}, None, ""),
        ({"API": ""}, None, ""),
        ({"API": "https://PLAIN.example/v2"}, None, "plain-key"),
        ({"API": "https://other.example/v1"}, "work", ""),
        ({"API": "https://other.example/v1", "KEY": "env-key"}, "work", "env-key"),
        ({"KEY": "env-key"}, None, "env-key"),
        ({"KEY": "env-key"}, "big-2.1", "env-key"),
        ({"KEY": "env-key"}, "bare", ""),
        ({"KEY": "env-key"}, "work", "work-key"),
        ({"KEY": "env-key", "PROFILE": "work"}, None, "env-key"),
    ],
)
def test_a_key_goes_only_to_the_provider_that_it_was_given_for(load, environment, profile, key):
    assert load("", environment, **({"profile": profile} if profile else {})).key == key
    assert key or "another provider" in load.notices[0].text


def test_a_fallback_takes_nothing_about_the_provider_from_flags_or_the_environment(load):
    flags = {"model": "flag", "risk_appetite": "1"}
    chosen = load("", {"KEY": "env-key", "API": "https://other.example", "TOKENS": "9"}, **flags)
    settings = config.with_fallback(chosen, "work", flags)
    assert settings == Settings(
        profile="work", api="https://work.example/v1", key="work-key", tokens=9, risk_appetite=1
    )


@pytest.mark.parametrize("name", ["allow", "deny"])
@pytest.mark.parametrize(("own", "expected"), [('["b", "a"]', ("a", "b")), ("[]", ("a",)), ("", ("a",))])
def test_a_profiles_rules_add_to_the_plain_ones(load, name, own, expected):
    assert getattr(load(f'{name}=["a"]\nprofile.work.{name}={own}\n', profile="Work"), name) == expected


def test_the_environment_sets_aside_permissions_but_not_prohibitions(load):
    settings = load('allow=["a"]\ndeny=["b"]\n', {"ALLOW": "", "DENY": '["c"]'})
    assert (settings.allow, settings.deny) == ((), ("b", "c"))


def test_a_profile_does_not_hide_an_unreadable_list_of_prohibitions(load):
    with pytest.raises(ClaiError, match="JSON array"):
        load('deny=rm *\nprofile.work.deny=["b"]\n', profile="work")


def test_a_fallback_changes_nothing_about_what_may_run(load):
    lines = 'profile.bare.allow=["b"]\nprofile.bare.risk_appetite=2\nprofile.work.deny=["c"]\n'
    settings = config.with_fallback(load(lines, profile="work"), "bare", {"profile": "work"})
    assert (settings.allow, settings.deny, settings.risk_appetite) == ((), ("c",), 0)
