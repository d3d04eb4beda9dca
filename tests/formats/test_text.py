import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

SEND = ("send", {"to": "Ana", "text": "Hi"})
ALARMS = ("alarms", {})
ARGS = '{"to": "Ana", "text": "Hi"}'
CALL = '{"name": "send", "arguments": ' + ARGS + "}"
BLOCK = f"<tool_call>\n{CALL}\n</tool_call>"
DRAFT = '<tool_call>{"name": "alarms", "arguments": {}}</tool_call>'
XML = "<function=send>\n<parameter=to>\nAna\n</parameter>\n<parameter=text>\nHi\n</parameter>\n</function>"
GLM = "<arg_key>to</arg_key>\n<arg_value>Ana</arg_value>\n<arg_key>text</arg_key>\n<arg_value>Hi</arg_value>"
INVOKE = '<invoke name="send"><parameter name="to">Ana</parameter>\n<parameter name="text">Hi</parameter></invoke>'
DSML = (
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="send">\n'
    '<｜DSML｜parameter name="to" string="true">Ana</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="text" string="false">"Hi"</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜function_calls>"
)


def minimax(tags):
    return f"<tool_call>{tags}</tool_call>".replace("<", "]<]minimax[>[<")


M3 = minimax('<invoke name="send"><to>Ana</to><text>Hi</text></invoke>')

SPELLINGS = [
    BLOCK,
    f"<tool_call>{CALL}",
    f"<tool_call>{CALL}<|im_end|>",
    f"<tool_call>[{CALL}]</tool_call>",
    f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    f"<tool_call>{CALL}</tool_call></tool_call>",
    "<tool_call>{'name': 'send', 'arguments': {'to': 'Ana', 'text': 'Hi'}}</tool_call>",
    '<tool_call>{"type": "function", "function": ' + CALL + "}</tool_call>",
    f"<tool_call>send\n{ARGS}</tool_call>",
    '<tool_call>send(to="Ana", text="Hi")</tool_call>',
    f"<tool_call>send\n{GLM}\n</tool_call>",
    f"<tool_call>\n{XML}\n</tool_call>",
    f"<tool_call>\n{XML}\n</tool_call>".replace("\n", "\r\n"),
    "<tool_call>\n" + XML.replace("</parameter>\n", "") + "\n</tool_call>",
    XML,
    f"{XML}\n</tool_call>",
    f"<seed:tool_call>{XML}</seed:tool_call>",
    f"<minimax:tool_call>\n{INVOKE}\n</minimax:tool_call>",
    f"<function_calls>{INVOKE}</function_calls>",
    DSML,
    DSML.replace("｜DSML｜function_", "｜DSML｜").replace("｜DSML｜", "｜DSML｜ "),
    DSML.replace("｜", "|"),
    DSML.replace("｜", "｜｜"),
    M3,
    f"<tools>{CALL}</tools>",
    f"<acme:function_calls>{INVOKE}</acme:function_calls>",
    f" to=send<|message|><atem:function_calls>{INVOKE}</atem:function_calls><|eot|>",
    f'<|tools_prefix|>[{{"send": {ARGS}}}]<|tools_suffix|>',
    f"send<|content_invoke_tool_json|>{CALL}<|end_message|><|content_model_end_sampling|>",
    f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    f"<|tool_call|>[{CALL}]<|end_of_text|>",
    f"<|action_start|><|plugin|>\n{CALL}<|action_end|>",
    f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "send", "parameters": {ARGS}}}]<|END_ACTION|>',
    '<|tool_call>call:send{to:<|"|>Ana<|"|>,text:<|"|>Hi<|"|>}<tool_call|>',
    "<start_function_call>call:send{to:<escape>Ana<escape>,text:<escape>Hi<escape>}<end_function_call>",
    f"<|tool_calls_section_begin|>\n<|tool_call_begin|> functions.send:0 <|tool_call_argument_begin|> {ARGS} "
    "<|tool_call_end|>\n<|tool_calls_section_end|>",
    f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>send\n```json\n{ARGS}\n```<｜tool▁call▁end｜>",
    f"<|python_tag|>{CALL};<|eom_id|>",
    '<|python_tag|>send.call(to="Ana", text="Hi")<|eom_id|>',
    f'{{"type": "function", "name": "send", "parameters": {ARGS}}}<|eot_id|>',
    f"<function=send>{ARGS}</function><|eot_id|>",
    f"[TOOL_CALLS]send[CALL_ID]a1B2c3D4e[ARGS]{ARGS}</s>",
    f'[TOOL_CALLS][{{"name": "send", "arguments": {ARGS}, "id": "a1B2c3D4e"}}]',
    f"<|channel|>commentary to=functions.send <|constrain|>json<|message|>{ARGS}<|call|>",
    f" to=functions.send<|channel|>commentary json<|message|>{ARGS}",
    f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant"
    f"<|channel|>analysis to=functions.send<|message|>{ARGS}",
    CALL,
    f"functools[{CALL}]",
    f"```json\n{CALL}\n```",
    f'{{"tool_calls": [{CALL}]}}',
    f'{{"arguments": {ARGS}, "name": "send"}}',
    '[send("Ana", text="Hi")]',
    "[send('A\\x6ea', '''Hi''',),]",
    'send(to="Ana", text="Hi")',
    '```python\n[send(to="Ana", text="Hi")]\n```',
    '<|python_start|>[send(to="Ana", text="Hi")]<|python_end|><|eot|>',
    '<|tool_call_start|>[send(to="Ana", text="Hi")]<|tool_call_end|>',
    '```tool_code\nprint(default_api.send(to="Ana", text="Hi"))\n```',
    f"Thought: She should know.\nAction: send\nAction Input: {ARGS}",
    f"Action: send\nAction Input: ```json\n{ARGS}\n```\nObservation: sent\nFinal Answer: Done.",
    f'Thought: Tell her.\nAction:\n```json\n{{"action": "send", "action_input": {ARGS}}}\n```',
]


def calls(reply):
    assert reply.error is None
    return [call[:2] for call in reply.calls]


def test_every_conformance_row_gives_its_calls_or_an_error(conformance, read):
    rows = [json.loads(line) for line in (conformance / "call_shapes.jsonl").read_text("utf-8").splitlines()]
    assert rows
    for row in rows:
        reply = read(row["output"], None)
        if row.get("error"):
            assert reply.error, row["kind"]
        else:
            assert calls(reply) == [(call["name"], call["arguments"]) for call in row["calls"]], row["kind"]


@pytest.mark.parametrize("text", SPELLINGS)
def test_each_spelling_gives_the_same_call_with_or_without_reasoning(read, text):
    for reasoning in ("", f"<think>{DRAFT}</think>\n", f"Maybe {DRAFT}, no.\n</think>\n\n", f"[THINK]{DRAFT}[/THINK]"):
        reply = read(reasoning + text)
        assert (calls(reply), reply.text) == ([SEND], "")


@pytest.mark.parametrize("text", SPELLINGS)
def test_a_call_cut_at_any_point_never_runs_in_part(read, text):
    for end in range(len(text)):
        reply = read(text[:end])
        assert [call[:2] for call in reply.calls] in ([], [SEND]), text[:end]
        if "Ana" in text[:end]:
            assert reply.error or reply.calls, text[:end]


@pytest.mark.parametrize("text", SPELLINGS)
def test_a_call_inside_reasoning_never_runs(read, text):
    for output in (f"<think>{text}</think>Which Ana?", f"Hm.\n{text}\n</think>Which Ana?", f"<think>{text}"):
        assert read(output).calls == ()


@pytest.mark.parametrize(
    "text",
    [
        BLOCK + DRAFT,
        f"<tool_call>{CALL}\n{DRAFT}",
        f'<tool_call>{CALL}\n{{"name": "alarms"}}</tool_call>',
        f"<tool_calls>{BLOCK}{DRAFT}</tool_calls>",
        f"<tool_call>{XML}\n<function=alarms></function></tool_call>",
        f'{CALL}\n{{"name": "alarms", "arguments": {{}}}}',
        f'{CALL}; {{"name": "alarms", "parameters": {{}}}}',
        f'First:\n```json\n{CALL}\n```\nThen:\n```json\n{{"name": "alarms", "arguments": {{}}}}\n```',
        f"{BLOCK}\n[alarms()]",
        'send("Ana", "Hi")\nalarms()',
        'send(to="Ana", text="Hi"), alarms()',
        '[send("Ana", "Hi")][alarms()]',
        '<function_calls>send(to="Ana", text="Hi")\nalarms()</function_calls>',
        '<|python_tag|>send(to="Ana", text="Hi")\nalarms()',
        f"Action: send\nAction Input: {ARGS}\nAction: alarms\nAction Input: None",
    ],
)
def test_a_second_call_is_kept(read, text):
    assert calls(read(text)) == [SEND, ALARMS]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Done.",
        "[1] See the manual (page 4).",
        "[notes(2)](https://example.com/notes)",
        "alarms() lists your alarms.",
        "Note(s): none",
        "Use the <tool_call> tag for calls, and <think> for thoughts.",
        "Wrap it in `<tool_call>` and `</tool_call>`, and end reasoning with `</think>`.",
        '{"name": "Ana", "city": "Porto"}',
        '[{"name": "Ana"}, {"name": "Bo"}]',
        '{"name": "send", "description": "Send it.", "parameters": {"type": "object"}}',
        '{"name": "Ana", oops}',
        '```python\nprint("hello")\n```',
        f"It would be:\n```json\n{CALL}\n```\nShall I?",
        'It would be:\n```json\n{"name": "send", "arguments": {...}}\n```\nShall I?',
        "Action: call the dentist on Monday",
        "Thought: that counts.",
        "The price is <s>9</s> 7, and 3 < 4.",
        "[]",
        "The analysis shows that the assistant finally agreed.",
        "analysis of the week: nothing is due",
        "<p><b>Ana</b> is in.</p>",
        "Write to <invoker@example.com> or see [Tool use](https://example.com).",
    ],
)
def test_prose_stays_prose(read, text):
    assert read(text)[:3] == ((), text, None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"On it.\n{BLOCK}\nOne moment.<|im_end|>", "On it.\nOne moment."),
        (f"On it.\n```json\n{CALL}\n```", "On it."),
        ("It needs a <tool_call>{ block.\n</think>\nWhich Ana?", "Which Ana?"),
        ("<think>I wonder whether", ""),
        ("Thought: I know it.\nFinal Answer: 42", "42"),
        ("Yes.<|im_end|>\n<|im_start|>user\nThanks", "Yes."),
        ("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>", "Yes."),
        ("analysisShe is in Porto.assistantfinalYes.", "Yes."),
        ("analysisThe code is 42", ""),
        (" to=self<|message|>It is 42.<|eom|><|start|>assistant to=user<|message|>Yes.<|eot|>", "Yes."),
        ("Half \ud83d", "Half \ufffd"),
    ],
)
def test_text_is_what_the_user_is_meant_to_read(read, text, words):
    assert read(text)[1:3] == (words, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"<think>{BLOCK}", "Close the reasoning"),
        (f"{BLOCK}</think>", "Close the reasoning"),
        (f"<think>a</think>{BLOCK}</think>Done.", "Close the reasoning"),
        (f"{BLOCK}<tool_call>", "cut off"),
        (f"{BLOCK}<tool_ca", "cut off"),
        ('<tool_call>{"name": "send", "arguments": {"text": "a </think> b', "never closed"),
        ("<function=send><parameter=text>a </think> b", "cut off"),
        (f"<tool_call>{CALL}}}</tool_call>", "cannot be read"),
        (f"{CALL}}}", "cannot be read"),
        (f"{BLOCK}<tool_response>ok</tool_response>{DRAFT}", "makes up a result"),
        ('<tool_call>{"name": "send", "to": "Ana"}</tool_call>', "outside its arguments"),
        ('<tool_call>{"name": "send", "arguments": {}, "parameters": {}}</tool_call>', "twice"),
        ('<tool_call>{"name": "a", "name": "b"}</tool_call>', "twice"),
        ("[send(to='a', to='b')]", "twice"),
        ("[send('a', to='b')]", "twice"),
        ("[send(to={'a': 1, 'a': 2})]", "twice"),
        (XML.replace("=text", "=to"), "twice"),
        (f"<tool_call>send{GLM.replace('</arg_value>', '', 1)}</tool_call>", "never closed"),
        (f"send\n{GLM}</tool_call>", "outside a call"),
        (INVOKE.replace("Ana</parameter>", "Ana</to>"), "never closed"),
        (DSML.replace("Ana</｜DSML｜parameter>", "Ana"), "never closed"),
        (XML.replace("Hi\n</parameter>", "Hi\n</text>"), "never closed"),
        (M3.replace("</to>", "</text>"), "cannot be read"),
        (f"<tool_use>{CALL}</tool_use> Sent.", "outside a call"),
        ("Sending.<|acme_tool_call_begin|>send<|sep|>Ana", "outside a call"),
        ('<tool name="send"><to>Ana</to></tool>', "outside a call"),
        ("<send>\n<to>Ana</to>\n</send>", "outside a call"),
        ('<send to="Ana" text="Hi"/>', "outside a call"),
        ("[TOOL_CALL] send Ana [/TOOL_CALL]", "outside a call"),
        (f"<response>{CALL}</response>", "outside a call"),
        ("Sending it: <tool_call", "outside a call"),
        ("Done.</｜DSML｜invoke>", "outside a call"),
        ("[send('a', 'b', 'c')]", "has no name"),
        ("[send(to=1 + 1)]", "literal"),
        ("[send(to=f'{x}')]", "literal"),
        ("[send(**{'to': 'a'})]", "literal"),
        ("[send(to={1: 2})]", "key"),
        ("[send(to=1e999)]", "NaN"),
        ("[send(to=" + "9" * 5000 + ")]", "digits"),
        ("[send(to=" + "[" * 5000, "nested"),
        ('<tool_call>{"name": "a", "arguments": ' + "[" * 5000, "nested"),
        (BLOCK.replace('"Hi"', "NaN"), "NaN"),
        (BLOCK.replace("Hi", "C:\\dir"), "escape"),
        (BLOCK.replace("Hi", "\\ud83d"), "surrogate"),
        (XML.replace("Hi", "\ud83d"), "surrogate"),
        (DRAFT * 257, "256 calls"),
        ("a" * 2_000_001, "characters"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_a_broken_call_spoils_the_reply_and_says_why(read, text, cause):
    assert cause in read(text).error


def test_the_schema_types_untyped_values(read):
    written = {"code": "007", "count": "3", "gift": "True", "items": "['a', 1]", "note": "null", "size": "1"}
    written["extra"] = '{"a": 1.5}'
    typed = {"code": "007", "count": 3, "gift": True, "items": ["a", 1], "note": None, "size": "1", "extra": {"a": 1.5}}
    xml = (
        "<function=order>" + "".join(f"<parameter={k}>\n{v}\n</parameter>" for k, v in written.items()) + "</function>"
    )
    glm = "".join(f"<arg_key>{k}</arg_key><arg_value>{v}</arg_value>" for k, v in written.items())
    assert calls(read(xml)) == calls(read(f"<tool_call>order{glm}</tool_call>")) == [("order", typed)]
    assert calls(read(xml, None)) == [("order", written)]
    misfit = "<function=order><parameter=count>many</parameter><parameter=note>12</parameter></function>"
    assert calls(read(misfit)) == [("order", {"count": "many", "note": "12"})]
    assert calls(read("Action: search\nAction Input: red shoes\n")) == [("search", {"query": "red shoes"})]


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ("<mm:think>", "</mm:think>"),
        ("<Thinking>", "</Thinking>"),
        ("<think:open>", "</think:open>"),
        ("<|inner_prefix|>", "<|inner_suffix|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|reasoning_start|>", "<|reasoning_end|>"),
        ("<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>"),
    ],
)
def test_reasoning_is_neither_run_nor_said_whatever_its_marks(read, opener, closer):
    assert read(f"{opener}It is 42. {DRAFT}{closer}Which Ana?")[:3] == ((), "Which Ana?", None)
    assert read(f"{opener}It is 42.")[:3] == ((), "", None)


@pytest.mark.parametrize("start", ["", "analysisTell her.assistant"])
@pytest.mark.parametrize("header", ["commentary to=functions.send json", " to=functions.sendcommentary json"])
def test_harmony_is_read_without_its_special_tokens(read, start, header):
    reply = read(start + header + ARGS)
    assert (calls(reply), reply.text) == ([SEND], "")


def test_minimax_nests_lists_and_objects_as_tags(read):
    tags = "<count>3</count><items><item>a</item><item>b</item></items><extra><code>7</code></extra><note>@</note>"
    reply = read(minimax(f'<invoke name="order">{tags}</invoke>').replace("@", "<b>x</b>"))
    assert calls(reply) == [("order", {"count": 3, "items": ["a", "b"], "extra": {"code": "7"}, "note": "<b>x</b>"})]


def test_gemmas_bare_keys_may_hold_any_words(read):
    reply = read("<|tool_call>call:order{extra:{Ana's room:1,x-2.5:2}}<tool_call|>")
    assert calls(reply) == [("order", {"extra": {"Ana's room": 1, "x-2.5": 2}})]


def test_a_draft_that_quotes_the_closing_tag_does_not_end_the_reasoning(read):
    for draft in (BLOCK, XML):
        assert calls(read(f"<think>{draft.replace('Hi', '</think>')} or {DRAFT}</think>{BLOCK}")) == [SEND]
    quoting = read(f'<think>A 5" nail.</think>{BLOCK.replace("Hi", "</think>")}')
    assert calls(quoting) == [("send", {"to": "Ana", "text": "</think>"})]


def test_python_calls_on_several_lines_need_no_schema(read):
    assert calls(read('send(to="Ana", text="Hi"),\nalarms()', None)) == [SEND, ALARMS]


def test_ids_in_text_are_kept(read):
    assert read("[TOOL_CALLS]alarms[CALL_ID]a1B2c3D4e[ARGS]{}").calls[0].id == "a1B2c3D4e"
    assert (
        read("<|tool_call_begin|>functions.alarms:3<|tool_call_argument_begin|>{}").calls[0].id == "functions.alarms:3"
    )


MARKS = [
    "<think>",
    "</think>",
    "</tool_call>",
    "<tool_call>",
    "[TOOL_CALLS]",
    "<|end|>",
    "```",
    "\nAction: a",
    '"',
    "}",
]
strings = st.lists(st.sampled_from(MARKS) | st.text(max_size=4), max_size=5).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=6,
)


@given(values)
def test_any_value_survives_each_typed_spelling(read, value):
    arguments = json.dumps({"text": value}, ensure_ascii=False)
    for text in (
        f'<tool_call>{{"name": "send", "arguments": {arguments}}}</tool_call>',
        f'{{"name": "send", "arguments": {arguments}}}',
        f"[TOOL_CALLS]send[ARGS]{arguments}",
        f"<|channel|>commentary to=functions.send<|message|>{arguments}<|call|>",
        f"Thought: go\nAction: send\nAction Input: {arguments}",
        f"[send(text={value!r})]",
    ):
        assert calls(read(text)) == [("send", {"text": value})]


@pytest.mark.parametrize("mark", [*MARKS, "</parameter>", "</function>", "</arg_value>", "  a\n\n"])
def test_marks_inside_an_xml_value_are_part_of_it(read, mark):
    expected = [("send", {"to": "Ana", "text": f"a {mark} b"})]
    assert calls(read(XML.replace("Hi", f"a {mark} b"))) == expected
    assert calls(read(f"<tool_call>send{GLM}</tool_call>".replace("Hi", f"a {mark} b"))) == expected


@given(st.lists(st.sampled_from(SPELLINGS + MARKS).flatmap(lambda s: st.sampled_from([s, s[:20], s[20:]])), max_size=5))
def test_jumbled_text_is_read_without_an_internal_failure(read, pieces):
    assert "could not be read" not in (read("".join(pieces)).error or "")
