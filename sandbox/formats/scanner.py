"""One pass over model text, from left to right, that parts it into reasoning, calls and words for the user.

Each call is read whole where it starts, so marks inside its strings are never seen as marks.
"""

import re

from sandbox.calls import Call
from sandbox.formats import tokens
from sandbox.formats.bodies import EXAMPLE, FENCE, Bodies
from sandbox.formats.literals import CUT_OFF, NAME, skip, unexpected
from sandbox.formats.plain import Broken, quoted
from sandbox.formats.schemas import Tools
from sandbox.formats.unmarked import ACTION, START, Unmarked

_LINE = (
    rf"[ \t]*+(?:(?P<action>{ACTION})|(?P<musing>Thought(?: ?[0-9]{{1,3}})?:)|(?P<answer>Final Answer:)"
    rf"|(?P<observed>Observation(?: ?[0-9]{{1,3}})?:)|(?P<recipient>to=[\w.-]{{1,256}}+ ?(?=<\|))"
    rf"|(?!```tool_c)(?=(?P<bare>{START})))"
)
_MARKS = (
    rf"(?=[<\[\]◁`]|to=)(?:(?P<think>{tokens.THINK})|(?P<thought>{tokens.THOUGHT})|(?P<block>{tokens.OPEN})"
    rf"|(?P<xml>{tokens.XML})|(?P<harmony>{tokens.HARMONY})|(?P<foreign>{tokens.FOREIGN})"
    rf"|(?P<close>{tokens.CLOSE})|(?P<remnant>{tokens.REMNANT})|(?P<control>{tokens.CONTROL})"
    r"|(?P<element><[\w.-]{1,256}+(?:>(?=\s*+(?:[<{]|\Z))|(?= \w++=[\"']|\s?/>))))"
)
_LINE_START = re.compile(_LINE)
_MARK = re.compile(_MARKS)
_NEXT = re.compile(rf"(?<=\n){_LINE}|{_MARKS}")
_OPEN = re.compile(tokens.OPEN)
_THOUGHT = re.compile(tokens.THOUGHT)
_A_CALL = re.compile(
    rf"""(?:{tokens.OPEN})(?! [a-z]+[ .,])|{tokens.XML}|to=functions\.|\nAction Input:|["']arguments["']\s*+:"""
    r"|\[\w++\(\w++="
)
_MENTION = re.compile(r"""[.,;:)'"]?(?: [a-z]++[ .,]|(?<![>\]])(?:\s|\Z)(?!\s*+[{\[<]))""")
_AFTER_MUSING = re.compile(rf"\n[ \t]*+(?={ACTION}|Final Answer:)")
_HEADER = re.compile(r"(?:[^<]{0,400}+(?:<\|(?:start|channel|constrain)\|>)?){1,5}<\|message\|>")
_RECIPIENT = re.compile(r"to=(?:functions\.)?([\w.-]+)")
_MESSAGE_END = re.compile(r"<\|(?:end|return|start|eom|eot)\|>")
# Harmony as a server gives it that drops special tokens: only the words of each header are left.
_IS_STRIPPED = re.compile(
    r"\s*+(?:analysis(?=[A-Z]|(?s:.*?)assistant(?:final|commentary|analysis| to=))"
    r"|assistant(?:final|analysis|commentary)|(?:assistant|commentary|analysis)? ?to=functions\.[\w.-]++[^<{]{0,30}+\{)"
)
_STRIPPED_HEADER = re.compile(
    r"(?:\A\s*+(?:assistant)?|assistant)"
    r"(?:(?:commentary|analysis)? ?to=(?P<to>[\w.-]+?) ?(?:commentary)? ?(?:json|code)?\s*+(?=\{)"
    r"|(?P<channel>analysis|commentary|final))"
)
_HOLDS_ARGUMENTS = re.compile(r"\{|<(?!/)|\w\(|[\"']\s*+:")
_LEFT_BEHIND = re.compile(r"(?:</[^<>]{0,40}+>|[\s>}\]]){1,20}\Z")
_CALL_OBJECT = re.compile(r'[\s\[]*+\{\s*+"name":\s*+"[^"]*+",\s*+"(?:arguments|parameters)":')
_WHOLE = f"<tool_call>{EXAMPLE}</tool_call>"
_NAME = re.compile(NAME)
_UNESCAPED_QUOTE = re.compile(r'\\.|(")')
_KEYED = re.compile(r'[:=(] ?"')
_HALF_MARK = re.compile(r"(?:<|\[TO)[^\s<>\]]{0,40}\Z")
_UNCLOSED = "A call stands inside reasoning, so it was not run. Close the reasoning first, then make the call."


def scan(text: str, tools: Tools, *, unmarked: bool = True) -> tuple[tuple[Call, ...], str]:
    """Return a text's calls and its words for the user, or raise `Broken`."""
    if "<|message|>" not in text and _IS_STRIPPED.match(text):
        text = _STRIPPED_HEADER.sub(_harmony_header, text)
    return _Scanner(text, tools, unmarked).run()


def _harmony_header(words: re.Match[str]) -> str:
    channel = words["channel"] or f"commentary to={words['to']}"
    return f"<|end|><|start|>assistant<|channel|>{channel}<|message|>"


def _ends_in_argument(draft: str) -> bool:
    """Whether text stops inside a call's string or XML value."""
    line = draft.rpartition("\n")[2]
    if _KEYED.search(line) and _UNESCAPED_QUOTE.findall(line).count('"') % 2:
        return True
    return any(draft.rfind(f"<{tag}") > draft.rfind(f"</{tag}") for tag in ("parameter", "arg_value"))


class _Scanner:
    def __init__(self, text: str, tools: Tools, unmarked: bool) -> None:
        self.text, self.tools, self.takes_unmarked = text, tools, unmarked
        self.reasoned = False
        self.last: dict[str, int] = {}
        self._start_over(0)

    def _start_over(self, at: int) -> None:
        self.bodies = Bodies(self.text, self.tools)
        self.unmarked = Unmarked(self.bodies)
        self.words: list[str] = []
        self.kept = at
        """Where the prose that is not yet in `words` begins."""
        self.spoke = self.spoke_last = self.mused = self.acted = False
        self.doubtful: tuple[int, int, int] | None = None
        """For unmarked calls after prose: how many calls and words there were before them, and where they start."""

    def run(self) -> tuple[tuple[Call, ...], str]:
        text, at, seen = self.text, 0, 0
        while match := (at == self.kept and _LINE_START.match(text, at)) or _NEXT.search(text, at):
            kind = match.lastgroup or ""
            start = match.start(kind)
            seen = max(seen, self.kept)
            if skip(text, seen) < start:
                self.spoke = self.spoke_last = True
            seen = start
            try:
                at = self._read(kind, match, start)
            except Broken:
                at = self._end_of_unopened_reasoning(start)
                if not at:
                    raise
                self.reasoned = True
                self._start_over(at)
        if skip(text, max(seen, self.kept)) < len(text):
            if self.bodies.calls and _HALF_MARK.search(text, max(self.kept, len(text) - 50)):
                raise Broken(CUT_OFF)
            self.spoke = self.spoke_last = True
        self._settle()
        self._cut(len(text), len(text))
        return tuple(self.bodies.calls), "\n".join(self.words)

    def _settle(self) -> None:
        """With prose on both sides, unmarked calls were an illustration."""
        if self.doubtful and self.spoke_last:
            calls, words, self.kept = self.doubtful
            del self.bodies.calls[calls:], self.words[words:]
        self.doubtful = None

    def _cut(self, start: int, end: int) -> int:
        """Leave a stretch out of the words for the user."""
        if words := self.text[self.kept : start].strip():
            self.words.append(words)
        self.kept = end
        return end

    def _read(self, kind: str, match: re.Match[str], start: int) -> int:
        """Deal with one mark and return where to go on."""
        text, end = self.text, match.end()
        if match.re is not _MARK and kind in _LINE_START.groupindex:
            return self._line(kind, start, end)
        if text[start - 1 : start] == "`" and text.startswith("`", end):
            return end
        if kind == "control":
            return self._cut(start, end)
        if kind == "foreign":
            return self._run_on(start)
        if kind == "think":
            return self._reasoning(match[kind], start, end)
        if kind == "thought":
            return self._stray_close(start, end)
        if kind in ("close", "remnant", "element"):
            return self._stray_mark(kind, match[kind], start, end)
        if kind == "block" and self._is_mention(start, end) and not self._closes(tokens.closer_of(match[kind]), end):
            return end
        if match[kind] == tokens.INKLING_CALL and _NAME.fullmatch(text, skip(text, self.kept), start):
            self.kept = start  # It names the tool before the mark as well.
        self._settle()
        if kind == "harmony":
            return self._harmony(start)
        return self._cut(start, self.bodies.xml(start) if kind == "xml" else self._block(match[kind], end, 0))

    def _stray_mark(self, kind: str, mark: str, start: int, end: int) -> int:
        """Deal with a piece of a call that no reader has taken."""
        if kind == "element" and not (self.bodies.offers(mark.strip("<>")) or _CALL_OBJECT.match(self.text, end)):
            return end
        if self._is_mention(start, end) and (end < len(self.text) or mark.endswith(">")):
            return end
        before = self.text[self.kept : start]
        if kind == "close" and self.bodies.calls and not before.strip():
            return self._cut(start, end)
        if kind == "close" and not self.takes_unmarked and not _HOLDS_ARGUMENTS.search(before):
            # A server took the call out of this text, and left its end behind.
            return self._cut(self.kept + len(_LEFT_BEHIND.sub("", before)), end)
        raise Broken(f"{quoted(mark)} stands outside a call that can be read. Send the whole call, as in {_WHOLE}.")

    def _line(self, kind: str, start: int, end: int) -> int:
        text = self.text
        if kind == "recipient":
            return self._harmony(start)
        if kind == "bare":
            return self._unmarked(start) if self.takes_unmarked else start + 1
        if kind == "musing" and not self.spoke and self.takes_unmarked:
            following = _AFTER_MUSING.search(text, end)
            if following and not _THOUGHT.search(text, end, following.start()):
                self.mused = True
                return self._cut(start, following.end())
        elif kind == "answer" and (self.mused or not self.spoke) and self.takes_unmarked:
            return self._cut(start, end)
        elif kind == "observed" and self.acted:
            return self._run_on(start)
        elif kind == "action" and self.takes_unmarked:
            if after := self.unmarked.action(start, after_thought=self.mused):
                self.acted, self.doubtful = True, None
                return self._cut(start, after)
            if self.mused and _LINE_START.match(text, skip(text, end)):
                return self._cut(start, skip(text, end))
        return end

    def _unmarked(self, start: int) -> int:
        before = (len(self.bodies.calls), len(self.words), self.kept)
        end, found = self.unmarked.read(start, first=not self.spoke)
        if not found:
            return end
        if self.spoke and not self.doubtful and not before[0]:
            self.doubtful = before
        self.spoke_last = False
        return self._cut(start, end)

    def _closes(self, closer: str, at: int) -> bool:
        if closer not in self.last:
            self.last[closer] = self.text.rfind(closer) if closer else -1
        return self.last[closer] >= at

    def _is_mention(self, start: int, end: int) -> bool:
        """Whether a mark stands in the middle of a sentence, as a word."""
        return self.spoke and self.text[start - 1] in " \"'(" and bool(_MENTION.match(self.text, end))

    def _reasoning(self, opener: str, start: int, end: int) -> int:
        closer = tokens.closer_of(opener)
        if self._closes(closer, end):
            self.reasoned = True
            close = self.text.index(closer, end)
            # A drafted call may quote the closing tag.
            while self._closes(closer, close + 1) and _ends_in_argument(self.text[end:close]):
                end, close = close, self.text.index(closer, close + 1)
            return self._cut(start, close + len(closer))
        if "call" not in self.last:
            self.last["call"] = max((call.start() for call in _A_CALL.finditer(self.text)), default=-1)
        if self.last["call"] >= end:
            raise Broken(_UNCLOSED)
        return end if self._is_mention(start, end) else self._cut(start, len(self.text))

    def _stray_close(self, start: int, end: int) -> int:
        """Handle the end of reasoning that nothing opened: many chat templates put the opening tag in the prompt."""
        if (self.bodies.calls or self.doubtful) and (self.reasoned or skip(self.text, end) == len(self.text)):
            self.reasoned = True
            raise Broken(_UNCLOSED)
        if self.reasoned:
            return self._cut(start, end)
        self.reasoned = True
        self._start_over(end)
        return end

    def _end_of_unopened_reasoning(self, start: int) -> int:
        """Return where reasoning ends if the broken call at `start` was only a draft in it, or else 0."""
        close = None if self.reasoned else _THOUGHT.search(self.text, start)
        if not close or skip(self.text, close.end()) == len(self.text):
            return 0
        return 0 if _ends_in_argument(self.text[start : close.start()]) else close.end()

    def _run_on(self, start: int) -> int:
        if _A_CALL.search(self.text, start) or (not self.reasoned and _THOUGHT.search(self.text, start)):
            raise Broken("The reply makes up a result or a turn and then calls a tool. Stop after your calls and wait.")
        return self._cut(start, len(self.text))

    def _block(self, opener: str, at: int, depth: int) -> int:
        text, bodies, closer = self.text, self.bodies, tokens.closer_of(opener)
        count = len(bodies.calls)
        while True:
            at = skip(text, at)
            started = len(bodies.calls) > count
            if closer and text.startswith(closer, at):
                if not started:
                    raise Broken(f"{opener} holds no call. Put one in it, as in {EXAMPLE}.")
                return at + len(closer)
            if started:
                mark = _MARK.match(text, at)
                if at == len(text) or (mark and (mark[0] == opener or mark.lastgroup in ("control", "foreign"))):
                    return at
                if mark and mark.lastgroup == "close" and depth:
                    return at
                if text[at] in ";,":
                    at = skip(text, at + 1)
                    if text[at - 1] == ";" and (at == len(text) or text.startswith("<|", at)):
                        return at
                elif opener in tokens.LOOSE and text[at] != "{":
                    return bodies.clean_end(at)
            if (inner := _OPEN.match(text, at)) and depth < 2:
                at = self._block(inner[0], inner.end(), depth + 1)
            elif fence := FENCE.match(text, at):
                at = bodies.after_fence(bodies.any_call(fence.end(), ""))
            else:
                # A bare word after a call is prose or damage, not a call without arguments.
                at = bodies.any_call(at, "" if started else closer)

    def _harmony(self, start: int) -> int:
        text = self.text
        header = _HEADER.match(text, start)
        if not header:
            raise unexpected(text, len(text) if len(text) - start < 100 else start, "a header ending in <|message|>")
        self.reasoned = True
        recipient = _RECIPIENT.search(header[0])
        name = recipient[1] if recipient else "user"
        if name not in ("user", "assistant", "all", "self"):
            if _OPEN.match(text, skip(text, header.end())):  # Muse writes the whole call in the message.
                return self._cut(start, header.end())
            if text.startswith("<|call|>", header.end()):
                self.bodies.objects({"name": name})
                return self._cut(start, header.end())
            return self._cut(start, self.bodies.clean_end(self.bodies.arguments(name, header.end())))
        if name != "self" and "<|channel|>analysis" not in header[0]:
            return self._cut(start, header.end())
        close = _MESSAGE_END.search(text, header.end())
        if not close and _A_CALL.search(text, header.end()):
            raise Broken(_UNCLOSED)
        return self._cut(start, close.start() if close else len(text))
