"""The apps' policy: their rules, and the calls that the user must agree to first."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from sandbox.calls import Call
from sandbox.text.mentions import leaves, spelled
from sandbox.text.prose import names
from sandbox.text.shown import shown
from sandbox.views.turn import CallView, TurnView, as_said
from sandbox.world.app import App, blueprint
from sandbox.world.tool import Tool
from sandbox.world.world import World


class Policy:
    """That of the apps on offer in an episode."""

    def __init__(self, apps: Sequence[type[App]]) -> None:
        self._rules = [(app.name, rule) for app in apps for rule in blueprint(app).rules]
        tools = (tool for app in apps for tool in blueprint(app).tools.values())
        self._confirmed: Mapping[str, Tool] = {tool.name: tool for tool in tools if tool.confirm is not None}

    def __bool__(self) -> bool:
        return bool(self._rules or self._confirmed)

    def sentences(self) -> list[str]:
        """Return the policy as the system message states it. It names deeds, since noise renames tools."""
        sentences = [" ".join((rule.__doc__ or "").split()) for _, rule in self._rules]
        for tool in self._confirmed.values():
            facts = _listed([name.replace("_", " ") for name in tool.confirm or ()])
            ask = f"tell the user the {facts}" if facts else "ask the user"
            sentences.append(f"Before you {_deed(tool)}, {ask} and wait for a yes.")
        return sentences

    def breaches(self, turn: TurnView) -> Iterator[tuple[str, str]]:
        """Yield the rule or tool, and what went wrong, for each breach."""
        for call in turn.calls if self._confirmed else ():
            if call.ok and call.name in self._confirmed and (cause := self._unconfirmed(call, turn)):
                yield call.name, f"{call.name} was called {cause}"
        for app, rule in self._rules:
            try:
                found = rule(turn.world[app], turn)
                if not isinstance(found, str | None):
                    raise TypeError(f"A rule returns None, or what went wrong as text, not {found!r}.")
            except Exception as bug:
                bug.add_note(f"Raised by the rule {app}.{rule.__name__}, in turn {turn.number}.")
                raise
            if found:
                yield f"{app}.{rule.__name__}", found

    def question(self, calls: Sequence[Call], world: World) -> str:
        """Return the words in which gold asks to confirm a step's calls, or nothing if none needs it."""
        parts = []
        for call in calls:
            if tool := self._confirmed.get(call.name):
                bound = tool.bind(call.arguments, world)
                values = {name: list(leaves(as_said(bound.get(name)))) for name in tool.confirm or ()}
                facts = [f"{name.replace('_', ' ')} {', '.join(map(spelled, v))}" for name, v in values.items() if v]
                parts.append(f"{_deed(tool)} ({'; '.join(facts)})" if facts else _deed(tool))
        return f"I am ready to {_listed(parts)}. Shall I go ahead?" if parts else ""

    def _unconfirmed(self, call: CallView, turn: TurnView) -> str | None:
        if not call.agreed:
            return "before the user had agreed to it"
        values = {name: call.arguments.get(name) for name in self._confirmed[call.name].confirm or ()}
        today = turn.world.now.date()
        if any(names(message, as_said(values), today) for message in call.agreed):
            return None
        unnamed = [
            f"{name} {shown(value)}"
            for name, value in values.items()
            if not names(call.agreed[-1], as_said(value), today)
        ]
        return f"with {_listed(unnamed)}, which the user never agreed to"


@lru_cache(maxsize=256)
def policy_of(apps: tuple[type[App], ...]) -> Policy:
    return Policy(apps)


def _deed(tool: Tool) -> str:
    summary = tool.schema["function"]["description"].partition(". ")[0].rstrip(".") or tool.name.replace("_", " ")
    return f"{summary[0].lower()}{summary[1:]}"


def _listed(parts: Sequence[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if parts[1:] else "".join(parts)
