"""Choose the wire format."""

import httpx

from clai.providers.adapter import Adapter
from clai.providers.formats.chat import ChatCompletions
from clai.providers.formats.vendors import Vendor
from clai.store.settings import Settings


def adapter_for(url: httpx.URL, settings: Settings) -> Adapter:
    return ChatCompletions(url, settings, Vendor.at(url))
