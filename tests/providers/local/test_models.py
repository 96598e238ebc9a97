import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
from huggingface_hub import constants, hf_api

from clai.core.errors import ClaiError, Kind
from clai.core.events import Notice, Progress
from clai.providers.local.models import DEFAULT, FALLBACK, obtain
from clai.store import paths
from tests.support.hub_server import HubServer

PLENTY = 16 * 10**9
LARGE, SMALL = b"GGUF large" * 300, b"GGUF small" * 100


def point_at(monkeypatch, url):
    """The hub library reads HF_ENDPOINT once, on import. A module that it first imported here would keep `url`."""
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(hf_api.api, "endpoint", url)


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    server = HubServer()
    server.files = {DEFAULT.repository: {DEFAULT.file: LARGE}, FALLBACK.repository: {"small.gguf": SMALL}}
    point_at(monkeypatch, server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr("huggingface_hub.file_download.time.sleep", lambda seconds: None)
    yield server
    server.shutdown()
    server.server_close()


def get(setting="", memory=PLENTY):
    events = []
    return obtain(setting, memory, events.append), events


def failure(setting=""):
    with pytest.raises(ClaiError) as caught:
        get(setting)
    return caught.value


def test_first_use_states_the_size_and_shows_progress_but_prints_nothing(capfd):
    model, (notice, *progress) = get()
    assert (model.name, model.path.read_bytes()) == ("Qwen2.5-Coder-1.5B", LARGE)
    assert "3 kB" in notice.text
    assert "more accurate" in notice.text
    assert progress == [Progress("Downloading Qwen2.5-Coder-1.5B", done, 3000) for done in (0, 3000)]
    assert capfd.readouterr() == ("", "")


def test_the_hub_is_asked_for_the_model_and_nothing_else(hub):
    get()
    assert {path for _, path in hub.requests} == {f"/{DEFAULT.repository}/resolve/main/{DEFAULT.file}"}


@pytest.mark.parametrize("fault", [None, 403])
def test_later_runs_are_silent_and_offline(hub, fault):
    hub.faults[DEFAULT.repository] = fault
    model, _ = get()
    hub.requests.clear()
    assert get() == (model, [])
    assert hub.requests == []


@pytest.mark.parametrize("status", [403, 404])
def test_a_refused_default_gives_way_to_the_smaller_model(hub, status):
    hub.faults[DEFAULT.repository] = status
    model, events = get()
    assert (model.name, model.path.read_bytes()) == ("SmolLM2-360M", SMALL)
    assert f"HTTP {status}" in events[0].text
    assert "SmolLM2-360M" in events[0].text


def test_deleting_the_marker_tries_the_default_again(hub):
    hub.faults[DEFAULT.repository] = 403
    get()
    hub.faults.clear()
    (paths.cache_dir() / "use-smaller-model").unlink()
    assert get()[0].name == DEFAULT.name


def test_short_memory_takes_the_smaller_model_without_fetching_the_default(hub):
    model, events = get(memory=2 * 10**9)
    assert model.name == FALLBACK.name
    assert "2.0 GB of memory" in events[0].text
    assert not any("Qwen" in path for _, path in hub.requests)


@pytest.mark.parametrize("fault", [429, 500, "cut"])
def test_a_passing_fault_is_an_error_and_not_a_downgrade(hub, fault, capfd):
    hub.faults[DEFAULT.repository] = fault
    assert failure().kind is Kind.NETWORK
    assert capfd.readouterr() == ("", "")
    hub.faults.clear()
    assert get()[0].path.read_bytes() == LARGE


def test_a_network_that_refuses_everything_is_not_remembered(hub):
    hub.faults = {DEFAULT.repository: 403, FALLBACK.repository: 403}
    assert "403" in failure().message
    hub.faults.clear()
    assert get()[0].name == DEFAULT.name


def test_an_unreachable_hub_is_a_network_error(monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        point_at(monkeypatch, f"http://127.0.0.1:{unanswered.getsockname()[1]}")
        assert failure().kind is Kind.NETWORK


def test_a_cache_that_cannot_be_written_is_a_storage_error(tmp_path):
    (tmp_path / "hf").touch()
    assert failure().kind is Kind.STORAGE


def test_an_interrupted_download_leaves_nothing_that_looks_finished():
    def interrupt(event):
        if isinstance(event, Progress) and event.done == event.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        obtain("", PLENTY, interrupt)
    assert DEFAULT.downloaded() is None
    assert get()[0].path.read_bytes() == LARGE


def test_simultaneous_first_runs_download_once(hub):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(get, [""] * 4))
    assert {model.path.read_bytes() for model, _ in runs} == {LARGE}
    notices = [event.text for _, events in runs for event in events if isinstance(event, Notice)]
    assert sum(text.startswith("Downloading") for text in notices) == 1


def test_a_deleted_download_is_fetched_again():
    get()[0].path.resolve().unlink()
    assert get()[0].path.read_bytes() == LARGE


@pytest.mark.parametrize(
    ("setting", "files", "chosen"),
    [
        ("team/model", ["m-f16.gguf", "m-Q8_0.gguf", "m-Q4_K_M.gguf"], "m-Q4_K_M.gguf"),
        ("team/model", ["m-q4_k_m-00001-of-00002.gguf", "mmproj-q8_0.gguf", "m-f16.gguf"], "m-f16.gguf"),
        ("team/model:old/m-f16.gguf", ["old/m-f16.gguf", "m-Q4_K_M.gguf"], "old/m-f16.gguf"),
    ],
)
def test_local_model_names_a_repository(hub, setting, files, chosen):
    hub.files["team/model"] = {file: file.encode() for file in files}
    assert get(setting)[0].path.read_bytes() == chosen.encode()


def test_local_model_names_a_file(hub, home):
    (home / "Mine-Instruct.gguf").touch()
    model, _ = get("~/Mine-Instruct.gguf")
    assert (model.name, model.path, hub.requests) == ("Mine", home / "Mine-Instruct.gguf", [])


@pytest.mark.parametrize("setting", ["models/typo.gguf", "/no/such/file", "qwen", "a/b--c", "a/b:", "a" * 5000])
def test_a_setting_that_names_nothing_is_refused_without_a_request(hub, work, setting):
    assert failure(setting).kind is Kind.CONFIG
    assert hub.requests == []


@pytest.mark.parametrize("files", [["README.md"], ["a.gguf", "b.gguf"]])
def test_a_repository_with_no_clear_model_is_refused(hub, files):
    hub.files["team/model"] = dict.fromkeys(files, b"x")
    assert failure("team/model").kind is Kind.CONFIG


def test_a_named_model_is_never_swapped_for_another():
    assert "404" in failure("team/missing").message


def test_another_familys_checkpoint_is_refused_before_its_weights_are_fetched(hub):
    names = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    hub.files["team/model"] = dict.fromkeys(names, json.dumps({"model_type": "gpt2"}).encode())
    assert "SmolLM2" in failure("team/model").message
    assert not any("safetensors" in path for _, path in hub.requests)


def test_a_download_trusts_the_named_bundle_and_explains_a_certificate_without_it(hub, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setattr(
        hub, "get_request", lambda: (tls.wrap_socket(hub.socket.accept()[0], server_side=True), ("", 0))
    )
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    point_at(monkeypatch, hub.url.replace("http", "https"))
    assert "ca_bundle" in failure().hint
    assert obtain("", PLENTY, lambda event: None, str(tmp_path / "ca.pem")).path.read_bytes() == LARGE
