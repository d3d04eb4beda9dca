"""A search engine and a browser over a fixed set of pages. Nothing here touches a network."""

import re
from typing import Annotated, Any

from pydantic import Field

from sandbox import App, InputError, Key, PageNumber, Row, Single, Table, ToolError, paged, tool
from sandbox.apis._ranking import rank

PAGE_CHARACTERS = 4000
SNIPPET_CHARACTERS = 160
_RESULTS = 5
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


class WebPage(Row):
    url: Key
    title: str
    text: str = ""
    links: tuple[str, ...] = ()
    status: Annotated[int, Field(ge=200, le=599)] = 200
    """From 400 up, the page is found by a search but cannot be fetched."""


class Search(Row):
    snippets: bool = True


class Web(App):
    name = "web"
    pages: Table[WebPage]
    search: Single[Search]

    def prepare(self) -> None:
        for page in self.pages:
            if page.url != _canonical(page.url):
                raise InputError(f'write the url "{page.url}" as "{_canonical(page.url)}".')

    @tool(read_only=True)
    def search_web(
        self, query: Annotated[str, Field(min_length=1, max_length=500)], page: PageNumber = 1
    ) -> dict[str, Any]:
        """Search the web and list the best matching pages. To read one, pass its address to `fetch_web_page`.

        Args:
            query: A few keywords. Add "site:" and a domain, as in "hours site:museum.example", to search one site.
        """
        words, pages = query.split(), list(self.pages)
        sites = tuple("." + _host(_canonical(word[5:])) for word in words if word.lower().startswith("site:"))
        keywords = " ".join(word for word in words if not word.lower().startswith("site:"))
        if sites:
            pages = [each for each in pages if f".{_host(each.url)}".endswith(sites)]
        if keywords or not sites:
            texts = [f"{each.title} {each.title} {_host(each.url)} {each.text}" for each in pages]
            pages = [pages[index] for index in rank(keywords, texts)]
        found = paged(pages, page, _RESULTS)
        items = [
            {"url": each.url, "title": each.title}
            | ({"snippet": _snippet(keywords, each.text)} if self.search.row.snippets and each.status < 400 else {})
            for each in found["items"]
        ]
        return {**found, "items": items}

    @tool(read_only=True)
    def fetch_web_page(
        self, url: Annotated[str, Field(min_length=1, max_length=2000)], page: PageNumber = 1
    ) -> dict[str, Any]:
        """Read a web page's text and links. A long one comes in several parts.

        Args:
            url: The page's address, from a search result or a link.
            page: Which part of a long page to show, from 1.
        """
        found = self.pages.get(_canonical(url))
        if found is None or found.status >= 400:
            status = found.status if found else 404
            raise ToolError(f"{url} answered with HTTP {status}. Look for another source with `search_web`.")
        part = paged(range(0, len(found.text) or 1, PAGE_CHARACTERS), page, 1)
        start = part["items"][0]
        content = {"text": found.text[start : start + PAGE_CHARACTERS], "links": found.links}
        return {"url": found.url, "title": found.title, **content, "page": page, "pages": part["pages"]}


def _canonical(url: str) -> str:
    host, _, path = re.sub(r"(?i)^https?://", "", url.strip()).partition("#")[0].partition("/")
    return f"https://{host.lower().removeprefix('www.')}/{path}".rstrip("/")


def _host(url: str) -> str:
    return url.removeprefix("https://").partition("/")[0]


def _snippet(keywords: str, text: str) -> str:
    sentences = _SENTENCE_END.split(text)
    best = sentences[next(iter(rank(keywords, sentences)), 0)]
    return best if len(best) <= SNIPPET_CHARACTERS else best[:SNIPPET_CHARACTERS] + "…"
