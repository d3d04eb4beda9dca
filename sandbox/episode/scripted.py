"""An episode in our own format, and the script that is worked out from it once."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from functools import cached_property, lru_cache
from typing import Any

from sandbox.calls import Message
from sandbox.episode.base import Episode, Turn
from sandbox.episode.events import events_of
from sandbox.episode.fixtures import build_origin
from sandbox.episode.gold import BreaksPolicy, Expected, GoldState, Scene, choices_in, replay_turn
from sandbox.episode.marked import marked_turn
from sandbox.episode.policy import Policy, policy_of
from sandbox.episode.schema import EpisodeSpec, read_spec
from sandbox.episode.toolset import Toolset
from sandbox.errors import InputError, suggest
from sandbox.hosting.plugins import find_app
from sandbox.reading import Document
from sandbox.text.mentions import Transcript
from sandbox.world.app import App
from sandbox.world.store import DataError
from sandbox.world.tool import Tool
from sandbox.world.world import Origin, World

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_INSTRUCTIONS = (
    "You help the user through the tools on offer. Look things up rather than guess, ask when something is missing, "
    "and change only what you are asked to."
)
_YES_OR_NO = 'When the user asks a yes-or-no question, end your reply with the line "Answer: yes" or "Answer: no".'
_TURNS_WITH_STATE = 20
"""A world for every turn would cost the square of their number, and a turn that goes as gold's does needs none."""
Chain = tuple[Expected, ...]
"""What is expected at the start and after each turn."""


class ScriptedEpisode(Episode):
    """Its schema is checked at once. Its world is built and its gold is replayed on first use."""

    def __init__(
        self,
        document: Document,
        apps: Sequence[type[App]] = (),
        suite: str = "",
        start: tuple[Origin, datetime] | None = None,
    ) -> None:
        """`start` is the document's world and time, from a caller that has already loaded them."""
        self.document, self.given, self.suite, self._start = document, tuple(apps), suite, start
        try:
            self.spec = spec = read_spec(document.data)
        except DataError as error:
            raise self._located(error) from None
        self.id, self._path = spec.id, document.path.absolute()
        labels = {"app": spec.apps, "pattern": spec.patterns or _patterns(spec), "template": spec.templates}
        labels["difficulty"] = (spec.difficulty,) if spec.difficulty else ()
        self.labels = {name: values for name, values in labels.items() if values}

    @cached_property
    def script(self) -> "Script":
        try:
            apps = self.apps()
            origin, now = self._start or build_origin(self.spec, apps, self.document)
            return Script(self.spec, apps, origin, now)
        except DataError as error:
            raise self._located(error) from None

    def apps(self) -> list[type[App]]:
        apps = []
        for place, name in enumerate(self.spec.apps):
            try:
                apps.append(find_app(name, self.given))
            except InputError as error:
                raise InputError(f"{self.document.where('apps', place)}: {error}") from None
        return apps

    def turns(self, rules: str) -> Sequence[Turn]:
        return self.script.turns

    def world(self) -> World:
        return World(self.script.origin)

    def release(self) -> None:
        vars(self).pop("script", None)

    def __reduce__(self) -> Any:
        # Another process may have another working folder, and fixtures are found from the episode's.
        return ScriptedEpisode, (replace(self.document, path=self._path), self.given, self.suite)

    def _located(self, error: DataError) -> InputError:
        kind = BreaksPolicy if isinstance(error, BreaksPolicy) else InputError
        return kind(f"{self.document.where(*error.keys)}: {error}")


class Script:
    """An episode's world, turns and expectations."""

    def __init__(self, spec: EpisodeSpec, apps: Sequence[type[App]], origin: Origin, now: datetime) -> None:
        self.origin = origin
        _check_names(spec, self.origin)
        self.policy = policy_of(tuple(apps))
        self.scenes = _scenes(spec, self.origin, now, self.policy)
        start = World(self.origin, now)
        self.chain = self._continued((Expected(self.origin, GoldState(start, start)),), {})
        self._branches: dict[tuple[int, int], tuple[Chain, list[Chain]]] = {}
        for index in range(len(self.scenes)):
            self._branches[id(self.chain), index] = self.chain, list(self._other_choices(self.chain, index, sure=True))
        yes_or_no = any(isinstance(each.options[0], bool) for expected in self.chain for each in expected.answers)
        system = _system(spec, self.policy, yes_or_no=yes_or_no)
        self.turns = tuple(
            Turn(
                _opening(scene, self.origin.zone, system),
                scene.tools,
                expected.steps,
                True,
                scene.spec.new_conversation,
                scene.now,
                events=scene.events,
            )
            for scene, expected in zip(self.scenes, self.chain[1:], strict=True)
        )

    @cached_property
    def marked_turns(self) -> tuple[Turn, ...]:
        return tuple(map(marked_turn, self.turns, self.scenes, self.chain[1:]))

    def alternatives(self, chain: Chain, index: int) -> Sequence[Chain]:
        """Return the chains that part from `chain` by taking other `$any` alternatives in one turn."""
        if (id(chain), index) in self._branches:
            return self._branches[id(chain), index][1]
        found = list(self._other_choices(chain, index, sure=False))
        if len(self._branches) < len(self.scenes) + 64:
            self._branches[id(chain), index] = chain, found
        return found

    def _other_choices(self, chain: Chain, index: int, *, sure: bool) -> Iterator[Chain]:
        try:
            others = list(choices_in(self.scenes[index].spec))[1:]
        except DataError as error:
            raise _in_turn(error, index) from None
        for choices in others:
            # Each alternative is proved on loading. A mix of several that gold cannot finish is not a right answer.
            with suppress(*(() if sure else (DataError,))):
                yield self._continued(chain[: index + 1], choices)

    def _continued(self, begun: Chain, choices: Mapping[int, int]) -> Chain:
        chain = list(begun)
        for scene in self.scenes[len(begun) - 1 :]:
            try:
                chain.append(replay_turn(scene, chain[-1].state, choices))
            except DataError as error:
                raise _in_turn(error, scene.index) from None
            if scene.index > max(_TURNS_WITH_STATE, len(begun) - 1):
                chain[-2].drop_state(chain[-3], self.scenes[scene.index - 1], choices)
        return tuple(chain)


def _patterns(spec: EpisodeSpec) -> tuple[str, ...]:
    """Return the patterns that an episode's turns show, for one that names none."""
    found: set[str | None] = set()
    for turn in spec.turns:
        found.add(turn.restraint)
        found.add(None if not turn.withhold else turn.exchange if turn.withhold[1:] else "missing_parameter")
        found.add("question" if turn.answer is not None else None)
        found.add("goal" if turn.goal else None)
        found.add("event" if turn.events else None)
        found.add("late_tool" if turn.offer else None)
        found.add("memory" if turn.new_conversation else None)
    return tuple(sorted(filter(None, found)))


def _in_turn(error: DataError, index: int) -> DataError:
    return type(error)(f"turn {index + 1} {error}", "turns", index, *error.keys)


def _check_names(spec: EpisodeSpec, origin: Origin) -> None:
    named: list[tuple[tuple[str | int, ...], Sequence[str]]] = [(("hide",), spec.hide)]
    for index, turn in enumerate(spec.turns):
        named += [(("turns", index, key), getattr(turn, key)) for key in ("offer", "forbid", "order")]
        for name in turn.counts:
            app, _, rest = name.partition(".")
            table, _, field = rest.partition(".")
            stores = origin.stores.get(app, {})
            shape = getattr(stores.get(table), "shape", None)
            # Only a table knows its name and fields before it changes.
            tables_only = all(hasattr(store, "shape") for store in stores.values())
            if tables_only and not (shape and (not field or field in shape.compare)):
                known = [f"{app}.{table}" for app, stores in origin.stores.items() for table in stores]
                cause = f'counts "{name}", which is no table or incidental field.{suggest(name, known)}'
                raise _in_turn(DataError(cause, "counts"), index)
    for keys, names in named:
        for name in names:
            if name not in origin.tools:
                raise DataError(f'{keys[-1]} names "{name}", which no app offers.{suggest(name, origin.tools)}', *keys)


def _scenes(spec: EpisodeSpec, origin: Origin, now: datetime, policy: Policy) -> list[Scene]:
    closed = {*spec.hide, *(name for turn in spec.turns for name in turn.offer)}
    scenes, said = [], Transcript()
    for index, turn in enumerate(spec.turns):
        now += turn.after or timedelta(minutes=min(index, 1))
        if now.year > 2200:
            raise _in_turn(DataError("moves the clock past the year 2200.", "after"), index)
        closed -= set(turn.offer) - set(spec.hide)
        if index == 0 or turn.new_conversation:
            system = f"{spec.instructions or ''} {spec.system or ''}"
            said = Transcript().followed_by([f"{now:%Y-%m-%d}", system, *policy.sentences()])
        said = said.followed_by([turn.user, *(slot.say for slot in turn.withhold), *(line.say for line in turn.goal)])
        tools = _toolset(tuple(tool for name, (_, tool) in origin.tools.items() if name not in closed))
        try:
            scenes.append(Scene(index, turn, tools, now, said, policy, events_of(turn.events, origin, index)))
        except DataError as error:
            raise _in_turn(error, index) from None
    return scenes


def _system(spec: EpisodeSpec, policy: Policy, *, yes_or_no: bool) -> str:
    """Whatever replaces the instructions, the agent is still told all that it is graded on."""
    instructions = _INSTRUCTIONS if spec.instructions is None else spec.instructions
    text = " ".join(filter(None, (instructions, _YES_OR_NO if yes_or_no else "", spec.system)))
    return "\n- ".join([f"{text}\n\nPolicy:", *policy.sentences()]) if policy else text


def _opening(scene: Scene, zone: tzinfo, instructions: str) -> tuple[Message, ...]:
    it_is = f"It is {_DAYS[scene.now.weekday()]}, {scene.now:%Y-%m-%d %H:%M} ({zone})."
    if scene.index == 0 or scene.spec.new_conversation:
        return {"role": "system", "content": f"{it_is} {instructions}"}, {"role": "user", "content": scene.spec.user}
    # The new time goes in the user's message, because many chat templates allow only one system message.
    return ({"role": "user", "content": f"[{it_is}]\n" * bool(scene.spec.after) + scene.spec.user},)


@lru_cache(maxsize=256)
def _toolset(tools: tuple[Tool, ...]) -> Toolset:
    return Toolset.joined([_alone(tool) for tool in tools])


@lru_cache(maxsize=1024)
def _alone(tool: Tool) -> Toolset:
    return Toolset([tool.schema])
