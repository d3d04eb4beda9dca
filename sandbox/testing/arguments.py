"""Arguments for a tool, drawn by Hypothesis from the tool's own schema."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.errors import HypothesisException

from sandbox.calls import Json

# Enough days to overflow a date, and few enough that a tool may loop or allocate that many times.
_LARGEST = 3_000_000
_TEXTS = ("Fern", "a", "two words", "", " ", "0", "-1", "1.5", "a@example.com", "+14155550142", "a/b", "O'Neil", "张伟")
_LETTERS = "abcXYZ019 _-.,:;/\\*?%&<>()[]{}'\"\n\t\0éßİ中²🌱"


@contextmanager
def tidily() -> Iterator[None]:
    """Keep Hypothesis from leaving a cache in the user's folder, and from depending on what else is imported."""
    home: Any = storage_directory(intent_to_write=False)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        # It mixes in constants from every local module's source, and has no setting against that.
        with suppress(AttributeError, ImportError):
            from hypothesis.internal.conjecture import providers
            from hypothesis.internal.constants_ast import Constants

            providers.CONSTANTS_CACHE.cache.clear()
            stack.enter_context(mock.patch.object(providers, "_get_local_constants", Constants))
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(getattr(home, "path", home))


def draw_arguments(schema: Json, now: datetime, count: int, seed: int) -> list[dict[str, Json]]:
    """Return up to `count` sets of arguments, the simplest first."""
    if not schema.get("properties"):
        return [{}]
    drawn: list[dict[str, Json]] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(_values(schema, now))
    def collect(arguments: dict[str, Json]) -> None:
        drawn.append(arguments)

    with suppress(HypothesisException):  # a schema that nothing fits leaves its tool among the unreached
        collect()
    return drawn or [{}]


def _values(schema: Json, now: datetime) -> st.SearchStrategy[Json]:
    schema = schema if isinstance(schema, dict) else {}
    if "const" in schema or "enum" in schema:
        return st.sampled_from(schema.get("enum") or [schema["const"]])
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return st.one_of([_values(option, now) for option in options])
    match schema.get("type"):
        case "string":
            return _texts(schema, now)
        case "integer" | "number":
            return _numbers(schema)
        case "boolean":
            return st.booleans()
        case "null":
            return st.none()
        case "array" if "prefixItems" in schema:
            return st.tuples(*(_values(item, now) for item in schema["prefixItems"])).map(list)
        case "array":
            least = schema.get("minItems", 0)
            most = min(schema.get("maxItems", least + 3), least + 3)
            return st.lists(_values(schema.get("items"), now), min_size=least, max_size=most)
        case "object" if "properties" in schema:
            fields = {name: _values(part, now) for name, part in schema["properties"].items()}
            required = {name: fields.pop(name) for name in schema.get("required", ())}
            return st.fixed_dictionaries(required, optional=fields)
        case "object":
            values = _values(schema.get("additionalProperties"), now)
            return st.dictionaries(st.sampled_from(_TEXTS), values, min_size=schema.get("minProperties", 0), max_size=3)
    return st.one_of(_texts({}, now), _numbers({"type": "integer"}), st.booleans(), st.none())


def _numbers(schema: Json) -> st.SearchStrategy[Json]:
    scale = 1 if schema["type"] == "integer" else 100
    low = math.ceil(schema["minimum"] * scale) if "minimum" in schema else None
    high = math.floor(schema["maximum"] * scale) if "maximum" in schema else None
    low = math.floor(schema["exclusiveMinimum"] * scale) + 1 if "exclusiveMinimum" in schema else low
    high = math.ceil(schema["exclusiveMaximum"] * scale) - 1 if "exclusiveMaximum" in schema else high
    low = min(high or 0, 0) - _LARGEST * scale if low is None else low
    high = max(low, max(low, 0) + _LARGEST * scale if high is None else high)
    usual = [each * scale for each in (1, 0, 2, 3, 10, -1, 100) if low <= each * scale <= high]
    numbers = st.sampled_from([*usual, low, high]) | st.integers(low, high)
    return numbers if scale == 1 else numbers.map(lambda hundredths: hundredths / 100)


def _texts(schema: Json, now: datetime) -> st.SearchStrategy[str]:
    examples = [each for each in schema.get("examples", ()) if isinstance(each, str)]
    form = "date-time" if any(re.match(r"\d{4}-\d\d-\d\dT", each) for each in examples) else schema.get("format")
    if form in ("date", "date-time", "time"):
        hours = st.sampled_from([24, 0, 1, 48, -24, 170]) | st.integers(-9000, 9000)
        part = {"date": slice(10), "date-time": slice(16), "time": slice(11, 16)}[form]
        return hours.map(lambda count: (now + timedelta(hours=count)).isoformat()[part])
    if form == "uuid":
        return st.uuids().map(str)
    least = schema.get("minLength", 0)
    most = min(schema.get("maxLength", least + 12), least + 12)
    letters = st.lists(st.sampled_from(_LETTERS), min_size=least, max_size=most).map("".join)
    fitting = [text for text in (*examples, *_TEXTS) if least <= len(text) <= schema.get("maxLength", len(text))]
    with suppress(KeyError, re.error):
        pattern = re.compile(schema["pattern"])
        if len(fitting := list(filter(pattern.search, fitting))) < len(_TEXTS) // 2:
            letters = st.from_regex(pattern, fullmatch=True)
    return st.sampled_from(fitting) | letters if fitting else letters
