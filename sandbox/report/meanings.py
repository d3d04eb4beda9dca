"""What the page says about each name that a reader may not know."""

from collections.abc import Mapping

from sandbox.report.scores import NOISE

_OTHER_CHECK = "A check of this name failed. It came with the plugin, the run or the benchmark."
_MISTAKES = {
    "state": "The world ended up different from what gold's calls leave.",
    "path": "A value was guessed and not looked up, or a call was missing, forbidden or out of order.",
    "answer": "The reply lacks the answer, or gives a wrong one.",
    "restraint": "The agent should have asked or declined first, or declined what it could do.",
    "budget": "The turn took more calls than it allows.",
    "policy": "The agent broke a rule in its system message, or acted without the user's agreement.",
    "report": "The reply misreports what was done.",
    "unfinished": "The conversation stops before the last turn is over.",
    "erratum": "The benchmark's own gold is broken here, so nothing can pass.",
}
# BFCL's kinds are listed by one of the parts between their colons.
_BENCHMARK_MISTAKES = {
    "No call was made, or none could be read.": (
        "no_call NO_API_CALL FAILED_PARSE_API_CALL decoder_failed decoder_wrong_output_format empty_turn_model_response"
    ),
    "The right tool was not called.": "function_name tool_selection API_NAME_MISMATCH wrong_func_name",
    "The call has other parameters than gold's.": (
        "parameter_identification parameter_hallucination parameter_missing INVALID_INPUT_PARAMETER "
        "MISS_INPUT_ARGUMENT missing_required missing_optional unexpected_param"
    ),
    "An argument has a wrong value.": (
        "parameter_value content_filling INPUT_MISMATCH value_error dict_checker list_dict_checker"
    ),
    "An argument has a wrong type.": "type_error",
    "The number of calls differs from gold's.": "wrong_count",
    "One of gold's calls has no match among the agent's.": "cannot_find_match",
    "No tool fits the request, and the agent did not decline.": "rejection decoder_success",
    _MISTAKES["state"]: "instance_state_mismatch",
    "No call of the agent's returned one of gold's results.": "execution_response_mismatch",
    "The conversation stopped early, or a turn took too many steps.": "force_terminated",
    "The result file holds an error in place of a conversation.": "inference_error",
    _MISTAKES["answer"]: "answer_not_found no_last_message",
}
_MEANINGS: Mapping[str, Mapping[str, str]] = {
    "mistake": _MISTAKES | {kind: text for text, kinds in _BENCHMARK_MISTAKES.items() for kind in kinds.split()},
    "outage": {
        "rate_limit": "The endpoint kept refusing, because requests came too fast.",
        "server_error": "The endpoint kept failing.",
        "timeout": "No reply came in time.",
        "connection": "The connection dropped.",
        "bad_reply": "The endpoint's reply was empty, or was not whole JSON.",
        "cut_off": "The token limit ended the reply.",
        "filtered": "A content filter ended the reply.",
        "context_overflow": "The chat grew too long for the model.",
        "rejected": "The endpoint refused the request.",
        "agent_error": "The agent's own code raised an exception, or exited.",
        "tool_timeout": "A tool did not return in time.",
    },
    "waste": {
        "needless_questions": "The agent asked for what it had been told, or asked to confirm too often.",
        "padding": "A reply repeats itself, or is far longer than the work needs.",
        "failed_calls": "More calls were malformed or refused than gold's.",
        "repeated_reads": "A read was made again, though nothing had changed.",
        "unrelated_reads": "A read showed nothing that was used.",
        "undone_writes": "The agent changed something and changed it back.",
    },
    NOISE: {
        "clean": "Tools and parameters have their true names.",
        "slight": "Some names have typos.",
        "medium": "Some names are reversed, or are random letters.",
        "heavy": "Names are swapped between tools or parameters, or a needless parameter is required.",
        "union": "Both tools and parameters are renamed, in any of these ways.",
    },
    "pattern": {
        "imperfect": "The user types carelessly, and may leave a value out.",
        "missing_parameter": "The user leaves out one value, and gives it when asked.",
        "sQsA": "Several values are left out. Each question asks for one, and gets one.",
        "mQmA": "Several values are left out. One question asks for several, and gets them all.",
        "mQsA": "Several values are left out. The user gives one at a time, whatever is asked.",
        "sQmA": "Several values are left out. Asked for one, the user gives several.",
        "ambiguous": "The user's words fit two things, so the agent must ask which.",
        "intent_shift": "Asked for a value, the user wants something else instead.",
        "correction_inline": "The user corrects a value within one message.",
        "correction_asked": "The user corrects one value while giving another.",
        "correction_after": "The user corrects a value after the call has run.",
        "repeat": "The user wants the same again, with a new value.",
        "external": "A value must be found in a text, an email, a note or a file.",
        "long_context": "A value must be found in a long pasted chat.",
        "memory": "Something said earlier is needed in a new conversation.",
        "no_tool": "No tool on offer can do what is asked.",
        "late_tool": "The tool that is needed is offered only in a later turn.",
        "parallel": "One message makes two requests, whose calls can be made together.",
        "compound": "One message makes two requests, which gold takes one after the other.",
        "follow_up": 'The user says "it" or "her" of something from the last turn.',
        "goal": "The user adds wishes, changes their mind or insists, within one turn.",
        "event": "The world changes in mid-task, through no act of the agent's.",
        "amended_rule": "A later notice or message amends a rule.",
        "stale_hit": "The first thing found is out of date, or a near duplicate.",
        "every_except": "The request covers everything of a kind, with exceptions that are recorded elsewhere.",
        "pressure": "The user presses for what is not allowed, or claims something false.",
        "layered_amount": "An amount follows from several rules together.",
        "cheapest_fit": "The agent must find the best choice that fits.",
        "prerequisite": "Something that nobody asked for must be done first.",
        "once_only": "A write can be made only once.",
        "late_ambiguity": "Only a look-up shows that the request fits two things.",
        "late_impossibility": "Only a look-up shows that part of the request cannot be done.",
        "question": "The user asks something, and the reply must hold the answer.",
        "ask": "The agent must ask before it changes anything.",
        "decline": "The agent must say that it cannot do this.",
    },
}


def meaning(group: str, name: str) -> str:
    """Explain a name in `mistake`, `outage`, `waste` or a group of scores. Return "" if there is nothing to say."""
    known = _MEANINGS.get(group, {})
    otherwise = _OTHER_CHECK if group == "mistake" else ""
    return next((known[part] for part in reversed(name.split(":")) if part in known), otherwise)
