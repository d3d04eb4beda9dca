import pytest

from sandbox.rollout import Rollout

NESTED = [{"k": ["a b"], "j": ["", 2]}]


@pytest.mark.parametrize(
    ("declared", "item", "accepted", "source", "kind"),
    [
        ("float", None, [2.0], "2", None),
        ("float", None, [2.0], "9" * 400, "type_error:simple"),
        ("integer", None, [1], "True", "type_error:simple"),
        ("integer", None, ["count"], "count", None),
        ("integer", None, ["count"], "Count", "value_error:others"),
        ("string", None, ["April 1, '24"], """'april-1 "24'""", None),
        ("tuple", "integer", [[1, 2]], "(1, 2)", None),
        ("array", "float", [[1.0]], "[1]", "type_error:nested"),
        ("array", "float", [[1.0], ""], "[1]", None),
        ("array", "string", [["a", "b"]], "['b', 'a']", "value_error:list/tuple"),
        ("array", "string", [["a"], ""], "[]", None),
        ("dict", None, NESTED, "{'k': 'AB'}", None),
        ("dict", None, NESTED, "{'j': 3}", "value_error:dict_key"),
        ("dict", None, NESTED, "{'k': 'c'}", "value_error:dict_value"),
        ("array", "dict", [NESTED], "[]", "value_error:list_dict_count"),
        ("array", "dict", ["", NESTED], "[1]", "type_error:nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_python_values_match_by_type_then_value(made_up, error, declared, item, accepted, source, kind):
    assert error(made_up(accepted, declared=declared, item=item), f"pot.fill(x={source})") == kind


@pytest.mark.parametrize(
    ("language", "declared", "item", "value", "right", "wrong"),
    [
        ("java", "long", None, 5, "5L", "5"),
        ("java", "float", None, 1500.0, "1.5e3f", "1.5e3"),
        ("java", "boolean", None, True, "true", "True"),
        ("java", "Array", "String", ['"a"'], 'new String[]{"a",}', "new String[]{a}"),
        ("java", "ArrayList", "String", ["a"], 'new ArrayList<>(Arrays.asList("a"))', 'List.of("a")'),
        ("java", "ArrayList", "long", [1, 2], "new ArrayList<Long>() {{ add(1L); add(2L); }}", "new ArrayList<>()"),
        ("java", "HashMap", None, {"a": [1]}, 'new HashMap<>() {{ put("a", 1L); }}', "new HashMap<>()"),
        ("javascript", "Bigint", None, 5, "5n", "5"),
        ("javascript", "float", None, 1500.0, "1500", "1.5e3"),
        ("javascript", "array", "String", ["a", "b"], "new Array('a', b)", "['a',\n'b']"),
        ("javascript", "array", "array", [[1], ["a"]], "[[1],\n['a']]", "[" + "[1]," * 400),
        ("javascript", "dict", None, {"a": [1], "b": [[2, 3]]}, "{a: '1', 'b': [2, 3]}", "{a: 1, b: {}}"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_source_text_is_converted_by_its_declared_type(made_up, error, language, declared, item, value, right, wrong):
    episode = made_up([value], category=f"simple_{language}", declared=declared, item=item, mode="fc")
    kinds = [error(episode, {"name": "pot_fill", "arguments": {"x": each}}) for each in (right, wrong, value)]
    assert kinds[0] is None
    assert kinds[1] is not None
    assert kinds[2] == ("type_error:java" if language == "java" else "type_error:js")


@pytest.mark.parametrize("category", ["simple_java", "simple_javascript"])
@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('[pot.fill(x="1")]', None),
        ("[pot.fill(x=1, x=1)]", "ast_decoder:decoder_failed"),
        ("[pot.fill(x=1]]", "ast_decoder:decoder_failed"),
        ("[pot.fill(x=1, y)]", "simple_function_checker:unexpected_param"),
        ("[]", "ast_decoder:decoder_wrong_output_format"),
    ],
)
def test_java_and_javascript_calls_are_parsed_by_their_grammars(made_up, error, category, text, kind):
    assert error(made_up([1], category=category), text) == kind


def test_only_strict_rules_find_a_pairing_that_greed_misses(made_up, error):
    episode = made_up([1, 2], [1], category="parallel")
    unmatched = "parallel_function_checker_no_order:cannot_find_match"
    assert error(episode, "[pot.fill(x=1), pot.fill(x=2)]") == unmatched
    assert error(episode, "[pot.fill(x=1), pot.fill(x=2)]", "strict") is None
    assert error(episode, "[pot.fill(x=2), pot.fill(x=2)]", "strict") == unmatched


def test_a_failure_says_what_was_expected_and_got(made_up):
    rollout = Rollout(made_up([1], [2], category="parallel"))
    rollout.step("[pot.fill(x=1), pot.fill(x=3)]")
    assert rollout.verdict().failures[0].message.endswith("call 2: x: expected one of [2], got 3")
