"""BFCL's AST matching: calls against the values that an entry accepts. The first mismatch decides."""

import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sandbox.benchmarks.bfcl.single.entries import Entry, ExpectedCall
from sandbox.benchmarks.bfcl.single.executable import same_value
from sandbox.benchmarks.bfcl.single.literals import converted
from sandbox.calls import Call

_CHECKERS = {
    "simple": "simple_function_checker",
    "multiple": "multiple_function_checker",
    "parallel": "parallel_function_checker_no_order",
}
_TYPES: Mapping[str, type] = {
    **dict.fromkeys(("string", "String", "char", "any"), str),
    **dict.fromkeys(("integer", "byte", "short", "long", "Bigint"), int),
    **dict.fromkeys(("float", "double"), float),
    **dict.fromkeys(("boolean", "Boolean"), bool),
    **dict.fromkeys(("array", "tuple", "Array", "ArrayList"), list),
    **dict.fromkeys(("dict", "HashMap"), dict),
}
_LOOSE = str.maketrans("'", '"', " ,./-_*^")


class Mismatch(NamedTuple):
    kind: str
    """BFCL's own name for the error."""
    message: str


def tool_name(doc: Mapping[str, Any], underscored: bool) -> str:
    name: str = doc["name"]
    return name.replace(".", "_") if underscored else name


def shown(value: object) -> str:
    """Return a value as short text for a message."""
    printer = reprlib.Repr()
    printer.maxstring = printer.maxother = 120
    printer.maxlist = printer.maxtuple = printer.maxdict = 12
    printer.maxlevel = 4
    return printer.repr(value)[:400]


def match_calls(entry: Entry, calls: Sequence[Call], underscored: bool, greedy: bool) -> Mismatch | None:
    """Compare an answer with an entry. Pairing parallel calls greedily, as BFCL does, fails some right answers."""
    checker = _CHECKERS[entry.kind]
    if len(calls) != len(entry.expected):
        return Mismatch(f"{checker}:wrong_count", f"expected {len(entry.expected)} call(s), got {len(calls)}")
    table = [[_match_call(each, call, entry.language, underscored) for call in calls] for each in entry.expected]
    if entry.kind != "parallel":
        return table[0][0]
    owners: dict[int, int] = {}

    def pair(row: int, tried: set[int]) -> bool:
        for column, mismatch in enumerate(table[row]):
            if mismatch is None and column not in tried:
                tried.add(column)
                if column not in owners or (not greedy and pair(owners[column], tried)):
                    owners[column] = row
                    return True
        return False

    for row, expected in enumerate(entry.expected):
        if not pair(row, set()):
            name = tool_name(expected.doc, underscored)
            free = [(at, mismatch) for at, mismatch in enumerate(table[row]) if mismatch and at not in owners]
            causes = [f"; call {at + 1}: {mismatch.message}" for at, mismatch in free if calls[at].name == name]
            message = f"no call matches {name} with {shown(expected.accepted)}{''.join(causes[:3])}"
            return Mismatch(f"{checker}:cannot_find_match", message)
    return None


def match_argument(expected: ExpectedCall, name: str, value: Any, language: str) -> Mismatch | None:
    schema = expected.doc["parameters"]["properties"].get(name)
    if schema is None or name not in expected.accepted:
        return Mismatch("simple_function_checker:unexpected_param", f"the argument {shown(name)} is not expected")
    accepted, declared = expected.accepted[name], schema["type"]
    if expected.by_value:
        values = [each for each in accepted if each != ""]
        if any(same_value(value, each) for each in values):
            return None
        return Mismatch("value_error:others", f"{name}: expected one of {shown(values)}, got {shown(value)}")
    item = schema["items"]["type"] if _TYPES[declared] is list else ""
    if language != "python":
        if not isinstance(value, str):
            kind = "type_error:java" if language == "java" else "type_error:js"
            return Mismatch(kind, f"{name}: expected source code in a string, got {shown(value)}")
        value = converted(value, language, declared, item)
    elif declared == "tuple" and type(value) is tuple:
        value = list(value)
    elif declared == "float" and type(value) is int:
        with suppress(OverflowError):
            value = float(value)
    error = _value_error(value, accepted, _TYPES[declared], _TYPES.get(item))
    if error is None:
        return None
    typed = f" (type {declared}{f' of {item}' if item else ''})" if error.startswith("type") else ""
    return Mismatch(error, f"{name}: expected one of {shown(accepted)}{typed}, got {shown(value)}")


def _match_call(expected: ExpectedCall, call: Call, language: str, underscored: bool) -> Mismatch | None:
    name = tool_name(expected.doc, underscored)
    if call.name != name:
        return Mismatch("simple_function_checker:wrong_func_name", f"expected {name}, got {shown(call.name)}")
    for required in expected.doc["parameters"]["required"]:
        if required not in call.arguments:
            return Mismatch("simple_function_checker:missing_required", f"the required argument {required} is missing")
    for parameter, value in call.arguments.items():
        if mismatch := match_argument(expected, parameter, value, language):
            return mismatch
    for parameter, accepted in expected.accepted.items():
        if parameter not in call.arguments and "" not in accepted:
            message = f"{parameter}: expected one of {shown(accepted)}, got nothing"
            return Mismatch("simple_function_checker:missing_optional", message)
    return None


def _value_error(value: Any, accepted: Sequence[Any], declared: type, item: type | None) -> str | None:
    written = _written_type(accepted)
    if type(value) not in (declared, written):
        return "type_error:simple"
    if item and type(value) is list and not any(_items_fit(value, each, item) for each in accepted):
        return "type_error:nested" if written is list else "type_error:simple"
    if written not in (None, declared) or declared not in (str, list, dict):
        return None if value in accepted else "value_error:others"
    if declared is str:
        return None if _among(value, accepted) else "value_error:string"
    if declared is dict:
        return _last([_dict_error(value, each) for each in accepted if each != ""], "dict_checker:unclear")
    lists = [each for each in accepted if isinstance(each, list | str)]
    if item is dict:
        return _last([_dicts_error(value, each) for each in lists], "list_dict_checker:unclear")
    return None if [*map(_loose, value)] in ([*map(_loose, each)] for each in lists) else "value_error:list/tuple"


def _written_type(accepted: Sequence[Any]) -> type | None:
    """Gold may name a variable, as text, whatever the declared type. So its own type is accepted too."""
    return next((type(each) for each in accepted if each != ""), None)


def _items_fit(value: list[Any], alternative: Any, item: type) -> bool:
    return type(alternative) is not list or {*map(type, value)} <= {item, _written_type(alternative)}


def _last(errors: Sequence[str | None], unclear: str) -> str | None:
    """Pass if any alternative does, or else name the last one's error."""
    return None if None in errors else errors[-1] if errors else unclear


def _dicts_error(value: list[Any], alternative: Sequence[Any]) -> str | None:
    if len(value) != len(alternative):
        return "value_error:list_dict_count"
    return next(filter(None, map(_dict_error, value, alternative)), None)


def _dict_error(value: Any, alternative: Any) -> str | None:
    if not (isinstance(value, dict) and isinstance(alternative, dict)):
        return "type_error:nested"  # BFCL's own checker raises here
    choices = {key: each if isinstance(each, list | str) else [each] for key, each in alternative.items()}
    if any(key not in value and "" not in each for key, each in choices.items()):
        return "value_error:dict_key"
    for key, each in value.items():
        if key not in choices:
            return "value_error:dict_key"
        if not _among(each, choices[key]):
            return "value_error:dict_value"
    return None


def _among(value: Any, accepted: Sequence[Any]) -> bool:
    return _loose(value) in map(_loose, accepted)


def _loose(value: Any) -> Any:
    return value.translate(_LOOSE).lower() if type(value) is str else value
