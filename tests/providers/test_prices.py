from datetime import UTC, datetime
from decimal import Decimal

import pytest

from clai.core.messages import Usage
from clai.providers import prices

WHEN = datetime(2025, 10, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("host", "model", "usage", "dollars"),
    [
        ("api.openai.com", "gpt-4.1-2025-04-14", Usage(1000, 100), "0.0028"),
        ("api.openai.com", "gpt-4.1", Usage(1000, 100, cached_tokens=1000), "0.0013"),
        ("api.anthropic.com", "claude-sonnet-4-5", Usage(1000, 0, cache_write_tokens=1000), "0.00375"),
        ("api.typesafe.ai", "jev-latest", Usage(1000), "0.000042"),
        ("", "gpt-4.1", Usage(1000, 100), "0"),
        *((host, "gpt-4.1", Usage(1000, 100), "0.0028") for host in ("localhost", "127.0.0.1", "::1")),
    ],
)
def test_known_prices(host, model, usage, dollars):
    assert prices.cost(host, model, usage, WHEN) == Decimal(dollars)


@pytest.mark.parametrize(
    ("host", "model", "usage"),
    [
        ("api.openai.com", "no-such-model", Usage(1, 1)),
        ("models.example", "gpt-4.1", Usage(1, 1)),
        ("api.openai.com", "gpt-4.1", Usage()),
        ("api.openai.com", "gpt-4.1", Usage(1, 1, cached_tokens=5)),
    ],
)
def test_an_unknown_price_is_never_guessed(host, model, usage):
    assert prices.cost(host, model, usage) is None
