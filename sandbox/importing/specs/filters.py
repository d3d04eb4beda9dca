"""What the parameters of a list do, as far as their names tell."""

import re

from sandbox.importing.specs.names import snake
from sandbox.importing.specs.operations import Parameter
from sandbox.importing.specs.schemas import SCALARS

_PAGING = {
    "size": ("limit", "per_page", "page_size", "size", "max_results", "count", "top", "first", "page_limit"),
    "page": ("page", "page_number", "page_num"),
    "offset": ("offset", "skip", "start", "start_at", "start_index", "page_offset"),
    "after": ("cursor", "after", "starting_after", "page_token", "next_token", "start_cursor", "page_cursor"),
}
_SEARCH = ("q", "query", "search", "keyword", "keywords", "term", "search_term", "search_query")
_NO_FIELDS = re.compile(r"(sort|fields|expand|include)(_.*)?|order(_by)?|direction|format|filter|since|until|before")
_RANGES = {
    "low": re.compile(r"min_(.+)|(.+)_(?:min|gte|from|after|since)"),
    "high": re.compile(r"max_(.+)|(.+)_(?:max|lte|to|before|until)"),
}


def paging(parameter: Parameter) -> str:
    """Return the argument of the plugin's `window` that a parameter is, if any."""
    kind = next((kind for kind, names in _PAGING.items() if snake(parameter.name) in names), "")
    types = ("string",) if kind == "after" else ("integer", "number")
    return kind if parameter.schema.get("type") in types and "format" not in parameter.schema else ""


def is_search(parameter: Parameter) -> bool:
    return snake(parameter.name) in _SEARCH and parameter.schema.get("type") == "string"


def bound(parameter: Parameter) -> tuple[str, str] | None:
    """Return `low` or `high` and the field, for a parameter such as `min_amount` or `created_before`."""
    for end, pattern in _RANGES.items():
        if match := pattern.fullmatch(snake(parameter.name)):
            return end, match[1] or match[2]
    return None


def is_filter(parameter: Parameter) -> bool:
    """Say whether a parameter may ask for the rows with one value in a field."""
    special = (
        paging(parameter) or is_search(parameter) or bound(parameter) or _NO_FIELDS.fullmatch(snake(parameter.name))
    )
    return not special and parameter.place in ("query", "body") and parameter.schema.get("type") in SCALARS
