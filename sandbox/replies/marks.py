"""The lines that say exactly what a reply does: `Status:` and `Answer:`."""

import re
from typing import Literal, get_args

Status = Literal["done", "ask", "confirm", "cannot"]
INSTRUCTIONS = (
    'End every reply to the user with one line: "Status: done" when you have finished, "Status: ask" when you need '
    'information, "Status: confirm" when you need a go-ahead, or "Status: cannot" when you cannot do all or part of '
    'it. When the user asked for a fact, put one line before it: "Answer: " and the fact alone, or yes or no.'
)
_STATUSES: dict[str, Status] = {status: status for status in get_args(Status)}
_STATUS = re.compile(
    rf"(?:^|(?<=[.!?] ))[ >*_#`-]{{0,8}}status[*_]{{0,2}} ?[:：][ *_`]{{0,4}}"
    rf"({'|'.join(_STATUSES)})[ \t\r*_`.]{{0,8}}$",
    re.IGNORECASE | re.MULTILINE,
)
_ANSWER = re.compile(
    r'<answer>([^<]{1,2000})</answer>|"answer" ?: ?"?([^"\n}]{1,2000})'
    r"|(?:^|(?<=[.!] ))[ >*_#-]{0,8}(?:final )?answer[*_]{0,2} ?[:：]([^\n]{1,2000})",
    re.IGNORECASE | re.MULTILINE,
)
_YES_OR_NO = {"yes": True, "true": True, "是": True, "no": False, "false": False, "否": False}


def split_status(reply: str) -> tuple[str, Status | None]:
    """Return a reply without its closing status line, and the status. Lines that disagree give none."""
    lines = list(_STATUS.finditer(reply)) if "status" in reply.casefold() else []
    if not lines or _ANSWER.sub("", reply[lines[-1].end() :]).strip():
        return reply, None
    said = {line[1].lower() for line in lines}
    return _STATUS.sub("", reply).strip(), _STATUSES.get(said.pop()) if len(said) == 1 else None


def answer_fields(reply: str) -> tuple[str, ...]:
    """Return what stands in each `Answer: …`, `<answer>…</answer>` and `"answer": …`."""
    found = _ANSWER.findall(reply) if "answer" in reply.casefold() else ()
    return tuple("".join(groups).strip(" *_\r") for groups in found)


def without_answers(reply: str) -> str:
    return (_ANSWER.sub("", reply) if "answer" in reply.casefold() else reply).strip()


def verdict_of(reply: str, *, among_facts: bool = False) -> bool | None:
    """Read a yes or no from the answer fields, or from a reply that is nothing else. Fields that disagree give None."""
    fields = [re.split("[,;]", each)[0] if among_facts else each for each in answer_fields(reply) or [reply]]
    said = {_YES_OR_NO.get(each.strip(" *_`.!。\"'\n").casefold()) for each in fields}
    return said.pop() if len(said) == 1 else None


def marked(prose: str, status: Status, answer: str = "") -> str:
    """Write a reply with its lines."""
    return "\n".join(filter(None, (without_answers(prose), answer and f"Answer: {answer}", f"Status: {status}")))
