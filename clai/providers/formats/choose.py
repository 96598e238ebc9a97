"""Choose the wire format from the `provider` setting or else the URL, and turn a base URL into the endpoint.

The path counts before the host, because one host may speak several formats.
"""

import re

import httpx

from clai.core.errors import ClaiError, Kind
from clai.providers.adapter import Adapter
from clai.providers.formats.anthropic import Messages
from clai.providers.formats.chat import ChatCompletions
from clai.providers.formats.gemini import GenerateContent
from clai.providers.formats.ollama import OllamaChat
from clai.providers.formats.responses import Responses
from clai.providers.formats.vendors import Vendor
from clai.store.settings import Settings

_PROVIDERS = ("openai", "responses", "azure", "compatible", "ollama", "anthropic", "gemini")

_OLLAMA_PORT = 11434
_VERSION = r"/v\d+\w*"
_BY_PATH = {
    r"/chat/completions$|/openai$": "compatible",
    r"/responses$": "responses",
    r"/api/chat$": "ollama",
    rf"/messages$|/anthropic({_VERSION})?$": "anthropic",
    r":(streamG|g)enerateContent$": "gemini",
}
_BY_HOST = {Vendor.ANTHROPIC: "anthropic", Vendor.GOOGLE: "gemini"}
_BASE_PATHS = {
    Vendor.AZURE: "/openai/v1",
    Vendor.GROQ: "/openai/v1",
    Vendor.OPENROUTER: "/api/v1",
    Vendor.GLM: "/api/paas/v4",
}


def adapter_for(url: httpx.URL, settings: Settings) -> Adapter:
    """A path that is neither an endpoint nor a base is taken as meant: it may be a gateway's."""
    path = url.path.rstrip("/")
    vendor = _vendor(url, settings.provider)
    provider = settings.provider or _provider_at(url, path)
    if settings.provider in ("azure", "ollama", "anthropic", "gemini") and Vendor.at(url) is Vendor.OPENAI:
        # `api` was probably left at its default, and another provider's key must not go there.
        message = f"The `provider` setting is {provider}, but `api` points to OpenAI."
        raise ClaiError(Kind.CONFIG, message, "Set `api` to that provider's address, or run `clai setup`.")
    if provider in ("openai", "azure"):
        provider = "responses" if path.endswith("/responses") else "compatible"

    def endpoint(base: str, name: str) -> httpx.URL:
        if re.fullmatch(rf".*({_VERSION}(/openai)?|/api|/openai/deployments/[^/]+)", base):
            return url.copy_with(path=base + name)
        return url.copy_with(path=path) if path.endswith(name) else url

    match provider:
        case "compatible":
            return ChatCompletions(endpoint(_openai_base(path, vendor), "/chat/completions"), settings, vendor)
        case "responses":
            return Responses(endpoint(_openai_base(path, vendor), "/responses"), settings, vendor)
        case "ollama":
            return OllamaChat(endpoint(re.sub(r"^$|/v1(/chat/completions)?$", "/api", path), "/chat"), settings, vendor)
        case "anthropic":
            base = re.sub(r"(^|/anthropic)$", r"\1/v1", path.removesuffix("/chat/completions"), count=1)
            return Messages(endpoint(base, "/messages"), settings, vendor)
        case "gemini":
            return GenerateContent(url, settings, vendor)
    hint = f"Set it to one of local, {', '.join(_PROVIDERS)}; or empty it to go by `api`."
    raise ClaiError(Kind.CONFIG, f"The `provider` setting, {provider!r}, names no hosted provider.", hint)


def _vendor(url: httpx.URL, provider: str) -> Vendor:
    if provider == "azure" or (not provider and "/openai/deployments/" in url.path):
        return Vendor.AZURE
    vendor = Vendor.at(url)
    return Vendor.OPENAI if provider == "openai" and vendor is Vendor.OTHER else vendor


def _provider_at(url: httpx.URL, path: str) -> str:
    for pattern, provider in _BY_PATH.items():
        if re.search(pattern, path):
            return provider
    if path in ("", "/api") and (url.port == _OLLAMA_PORT or url.host == "ollama.com"):
        return "ollama"
    if re.search(r"/v1beta$|/v1(beta)?/models(/[^/]+)?$", path) and Vendor.at(url) is Vendor.OTHER:
        return "gemini"
    return _BY_HOST.get(Vendor.at(url), "compatible")


def _openai_base(path: str, vendor: Vendor) -> str:
    if vendor is Vendor.AZURE and path == "/openai":
        path = ""
    return re.sub(rf"({_VERSION})/(chat/completions|responses)$", r"\1", path) or _BASE_PATHS.get(vendor, "/v1")
