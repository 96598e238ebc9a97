import httpx
import pytest

from clai.core.errors import ClaiError, Kind
from clai.providers.formats.choose import adapter_for
from clai.store.settings import Settings

GOOGLE = "https://generativelanguage.googleapis.com"
AZURE = "https://r.openai.azure.com"
STREAM = "/models/m:streamGenerateContent?alt=sse"


def chosen(api, provider=""):
    return adapter_for(httpx.URL(api), Settings(provider=provider, model="m"))


@pytest.mark.parametrize(
    ("api", "provider", "name", "rest"),
    [
        ("https://api.openai.com", "", "ChatCompletions", "/v1/chat/completions"),
        ("https://api.openai.com/v1/responses/", "openai", "Responses", "/v1/responses"),
        ("https://api.openai.com/v1/chat/completions", "responses", "Responses", "/v1/responses"),
        (AZURE, "", "ChatCompletions", "/openai/v1/chat/completions"),
        (f"{AZURE}/openai/deployments/d?v=1", "", "ChatCompletions", "/openai/deployments/d/chat/completions?v=1"),
        ("https://api.groq.com", "", "ChatCompletions", "/openai/v1/chat/completions"),
        ("https://api.z.ai/api/anthropic", "", "Messages", "/api/anthropic/v1/messages"),
        ("https://api.anthropic.com", "", "Messages", "/v1/messages"),
        ("https://api.anthropic.com/v1/chat/completions", "", "ChatCompletions", "/v1/chat/completions"),
        ("http://localhost:11434", "", "OllamaChat", "/api/chat"),
        ("http://localhost:11434/v1", "", "ChatCompletions", "/v1/chat/completions"),
        ("http://localhost:1/v1", "ollama", "OllamaChat", "/api/chat"),
        ("http://localhost/gateway", "anthropic", "Messages", "/gateway"),
        (GOOGLE, "", "GenerateContent", f"/v1beta{STREAM}"),
        (f"{GOOGLE}/v1/models/old:generateContent", "", "GenerateContent", f"/v1{STREAM}"),
        (f"{GOOGLE}/v1beta/openai/", "", "ChatCompletions", "/v1beta/openai/chat/completions"),
    ],
)
def test_the_url_or_the_setting_chooses_the_format_and_a_base_is_completed(api, provider, name, rest):
    adapter = chosen(api, provider)
    assert (type(adapter).__name__, adapter.url.raw_path.decode()) == (name, rest)
    assert adapter.url.netloc == httpx.URL(api).netloc


@pytest.mark.parametrize("provider", ["antropic", "anthropic"])
def test_a_provider_that_is_unknown_or_does_not_fit_the_url_is_refused(provider):
    with pytest.raises(ClaiError, match="`provider`") as caught:
        chosen(Settings.api, provider)
    assert caught.value.kind is Kind.CONFIG


def test_azure_takes_a_key_in_its_own_header_and_a_token_as_bearer():
    assert chosen(AZURE).headers("k") == {"api-key": "k"}
    assert chosen(AZURE).headers("eyJa.b.c") == {"Authorization": "Bearer eyJa.b.c"}


@pytest.mark.parametrize(
    ("api", "page", "following"),
    [
        (
            "https://api.anthropic.com",
            {"data": [{"id": "a"}], "has_more": True, "last_id": "a"},
            "/v1/models?after_id=a",
        ),
        (GOOGLE, {"models": [{"name": "models/a"}], "nextPageToken": "t"}, "/v1beta/models?pageToken=t"),
        ("http://localhost:11434", {"models": [{"model": "a"}, None]}, None),
        ("http://localhost/v1", {"data": [{"id": "a"}, {"id": 1}]}, None),
    ],
)
def test_a_page_of_models_leads_to_the_next(api, page, following):
    names, url = chosen(api).read_models(page)
    assert (names, url and url.raw_path.decode()) == (["a"], following)
