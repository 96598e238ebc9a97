"""An MCP server with one tool, which looks a topic up on Wikipedia. It knows nothing of clai."""

import argparse
import json
from typing import Annotated, Any
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

API = "https://{language}.wikipedia.org/w/api.php"
USER_AGENT = "wikipedia-mcp/1.0 (example MCP server)"
TIMEOUT_SECONDS = 10
MAX_RESPONSE_BYTES = 1024 * 1024
MAX_SUMMARY_CHARACTERS = 4000

Query = Annotated[str, Field(description="The topic to find", min_length=1, max_length=300)]
# The model chooses this and it becomes part of a host name, so it can hold no dot or slash.
Language = Annotated[str, Field(description="A Wikipedia's code, such as en or de", pattern=r"^[a-z][a-z-]{1,15}$")]


class Article(BaseModel):
    title: str
    summary: str
    language: str
    source_url: str


def build(api: str) -> MCPServer:
    server = MCPServer("wikipedia")

    @server.tool(title="Wikipedia")
    def lookup(query: Query, language: Language = "en") -> Article:
        """Get the introduction of the Wikipedia article that best matches a topic."""
        page = best_match(api.replace("{language}", language), query)
        summary = page.get("extract", "")[:MAX_SUMMARY_CHARACTERS]
        return Article(title=page["title"], summary=summary, language=language, source_url=page["fullurl"])

    return server


def best_match(endpoint: str, query: str) -> dict[str, Any]:
    """Search, and get the first hit's introduction and address, in one request."""
    search = {"generator": "search", "gsrsearch": query, "gsrlimit": 1}
    wanted = {"prop": "extracts|info", "exintro": 1, "explaintext": 1, "inprop": "url"}
    answer = fetch(
        f"{endpoint}?{urlencode({'action': 'query', 'format': 'json', 'formatversion': 2} | search | wanted)}"
    )
    if "error" in answer:
        raise ToolError(f"Wikipedia refused the search: {answer['error'].get('info')}")
    if pages := answer.get("query", {}).get("pages"):
        return dict(pages[0])
    raise ToolError("No article matches. Try other words.")


def fetch(url: str) -> Any:
    try:
        with urlopen(Request(url, headers={"User-Agent": USER_AGENT}), timeout=TIMEOUT_SECONDS) as response:
            body = response.read(MAX_RESPONSE_BYTES + 1)
        if len(body) > MAX_RESPONSE_BYTES:
            raise ToolError("Wikipedia's answer is too large.")
        return json.loads(body)
    except (OSError, ValueError) as error:
        raise ToolError(f"Wikipedia gave no usable answer: {error}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", default=API, help="another MediaWiki's api.php")
    build(parser.parse_args().api).run()


if __name__ == "__main__":
    main()
