"""BFCL's categories: their sizes, the groups that name several at once, and the folders that their files go in."""

from collections.abc import Mapping
from types import MappingProxyType

NON_LIVE = MappingProxyType(
    {
        "simple_python": 400,
        "simple_java": 100,
        "simple_javascript": 50,
        "multiple": 200,
        "parallel": 200,
        "parallel_multiple": 200,
        "irrelevance": 240,
    }
)
LIVE = MappingProxyType(
    {
        "live_simple": 258,
        "live_multiple": 1053,
        "live_parallel": 16,
        "live_parallel_multiple": 24,
        "live_irrelevance": 884,
        "live_relevance": 16,
    }
)
MULTI_TURN = tuple(f"multi_turn_{kind}" for kind in ("base", "miss_func", "miss_param", "long_context"))
MEMORY = ("memory_kv", "memory_vector", "memory_rec_sum")
WEB_SEARCH = ("web_search_base", "web_search_no_snippet")
FORMAT_SENSITIVITY = "format_sensitivity"
COMPOSITE = "multi_turn_composite"
EXECUTABLE = MappingProxyType(
    {"exec_simple": 100, "exec_multiple": 50, "exec_parallel": 50, "exec_parallel_multiple": 40}
)
HOSTED = (*MULTI_TURN, COMPOSITE)
"""The categories that are graded on the state of BFCL's backend classes."""

SCORING: Mapping[str, int] = MappingProxyType(
    NON_LIVE | LIVE | dict.fromkeys(MULTI_TURN, 200) | dict.fromkeys(MEMORY, 155) | dict.fromkeys(WEB_SEARCH, 100)
)
RETIRED: Mapping[str, int] = MappingProxyType({COMPOSITE: 200, **EXECUTABLE})
SIZES: Mapping[str, int] = MappingProxyType({**SCORING, FORMAT_SENSITIVITY: 5200, "sql": 100, **RETIRED})
GROUPS: Mapping[str, tuple[str, ...]] = MappingProxyType(
    {
        "": tuple(name for name in SIZES if name not in RETIRED),
        "all_scoring": tuple(SCORING),
        "single_turn": (*NON_LIVE, *LIVE),
        "non_live": tuple(NON_LIVE),
        "live": tuple(LIVE),
        "multi_turn": MULTI_TURN,
        "memory": MEMORY,
        "web_search": WEB_SEARCH,
        "agentic": (*MEMORY, *WEB_SEARCH),
        "executable": tuple(EXECUTABLE),
        "retired": tuple(RETIRED),
    }
)


def category_of(suite: str) -> str:
    return suite.removeprefix("bfcl/")


def data_files(category: str) -> tuple[str, str]:
    """Return where the wheel holds a category's questions, and its answers."""
    file = f"BFCL_v4_{category}.json"
    if category in (*RETIRED, "sql"):
        return f"data/unused_datasets/question/{file}", f"data/unused_datasets/possible_answer/{file}"
    return f"data/{file}", f"data/possible_answer/{file}"


def folder_of(category: str) -> str:
    if category in HOSTED:
        return "multi_turn"
    if category in MEMORY:
        return f"agentic/{category.replace('_', '/', 1)}"
    if category == FORMAT_SENSITIVITY:
        return category
    return next((group for group in ("live", "agentic") if category in GROUPS[group]), "non_live")
