"""The services that depart from the format they speak, known by their hosts."""

import re
from enum import Enum

import httpx


class Vendor(Enum):
    OPENAI = r"(.+\.)?api\.openai\.com"
    AZURE = r".+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)"
    OPENROUTER = r"(.+\.)?openrouter\.ai"
    GROQ = r"api\.groq\.com"
    DEEPSEEK = r"api\.deepseek\.com"
    GLM = r"api\.z\.ai|open\.bigmodel\.cn"
    ANTHROPIC = r"api\.anthropic\.com"
    GOOGLE = r"generativelanguage\.googleapis\.com"
    OTHER = r"(?s).*"

    @classmethod
    def at(cls, url: httpx.URL) -> "Vendor":
        return next(vendor for vendor in cls if re.fullmatch(vendor.value, url.host))
