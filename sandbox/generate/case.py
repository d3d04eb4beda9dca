"""What an expert template works with. It writes a whole episode: the world, every turn, and gold."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Literal, TypeVar

from sandbox.calls import Json
from sandbox.episode.events import events_of
from sandbox.episode.policy import policy_of
from sandbox.episode.schema import EventSpec
from sandbox.generate.draft import Draft
from sandbox.generate.stage import Notes, Stage
from sandbox.generate.tracked import TemplateBug, Value, form_of, plain
from sandbox.generate.wording import spun

T = TypeVar("T")


class Case(Stage):
    """First shape the world, and choose with `twin`. Then begin each turn with `user`, and make gold's calls."""

    def __init__(self, draft: Draft, twin: int) -> None:
        super().__init__(Notes(draft.live, draft.dice))
        self._draft, self._twin = draft, twin
        self._turn: dict[str, Json] | None = None
        self.twinned = False
        apps = draft.live.world.origin.apps
        draft.policy = policy_of(tuple(apps[name] for name in draft.apps)).sentences()

    def twin(self, *options: T) -> T:
        """Return the one fact in which this episode and its twin differ. Each of the two gets another option.

        What is drawn afterwards stays the same in both only while both draw alike, so draw first and branch last.
        """
        if self.twinned or len(options) < 2:
            raise TemplateBug("a template calls `twin` once, with two or more options")
        self.twinned = True
        return self.random.sample(options, 2)[self._twin]

    def plant(self, table: str, /, **fields: object) -> dict[str, Json]:
        self._before_any_turn()
        return super().plant(table, **fields)

    def edit(self, table: str, key: str, /, **fields: object) -> None:
        """Change fields of a row in the starting world."""
        self._before_any_turn()
        self._take.live.edit(table, key, plain(fields))

    def drop(self, table: str, /, *keys: str) -> None:
        """Leave rows out of the starting world."""
        self._before_any_turn()
        for key in keys:
            self._take.live.edit(table, key, None)

    def system(self, words: str) -> None:
        """Add to the system message."""
        self._draft.system += (words,)

    def words(self, phrase: str, /, **values: object) -> str:
        """Return a phrase with one choice made at each `(a|b)`, and values put in at each `{name}`."""
        return spun(phrase, self.random).format(**values)

    def user(self, words: str, /, *, hours_later: int = 0, **keys: Json) -> None:
        """Begin a turn. `keys` are any others of the episode format, such as `restraint` or `new_conversation`."""
        self.close()
        live = self._take.live
        if hours_later and self._draft.turns:
            live.now += timedelta(hours=hours_later, minutes=-1)  # in place of the usual minute
            keys["after"] = f"{hours_later}h"
        self._turn = {"user": words, **keys}

    def event(
        self,
        rows: Mapping[str, object] | None = None,
        *,
        remove: Mapping[str, Sequence[str]] | None = None,
        after_write: str = "",
        where: Mapping[str, object] | None = None,
    ) -> None:
        """Change the world as this turn begins, or after a write. Call it before the turn's first call."""
        if self._take.steps:
            raise TemplateBug("an event is declared before its turn's first call")
        given = {"rows": rows, "remove": remove, "after_write": after_write, "where": where}
        events = self._listed("events", {key: plain(value) for key, value in given.items() if value})
        world = self._take.live.world
        specs = [EventSpec.model_validate(each) for each in events]
        world.begin_turn(world.now, events_of(specs, world.origin, len(self._draft.turns)))

    def fact(
        self, name: str, value: object, say: str, question: str, *, asks: Sequence[str] = (), optional: bool = False
    ) -> Value:
        """Return a value that the user gives, in the words `say`, only when asked. Gold asks with `question`."""
        about = {"asks": list(asks), "question": question, "optional" if optional else "choice": True}
        self._listed("withhold", {"slot": name, "value": plain(value), "say": say, **about})
        return Value(value, {"$slot": name}, withheld=(name,))

    def wish(self, say: str, *, after: str = "") -> None:
        """Let the user ask for more in the same turn, once gold has done all so far and said the words `after`."""
        self._line("done", say, after)

    def react(self, when: Literal["confirm", "refused"], say: str, *, after: str = "") -> None:
        """Let the user say this, once, when asked to confirm or when refused, as gold does here with `after`."""
        self._line(when, say, after)

    def reply(self, words: str, *answers: object, declines: bool = False) -> None:
        """Give gold's closing words, the facts that any reply must hold, and whether part must be turned down."""
        answer = {"answer": form_of(answers[0] if len(answers) == 1 else answers)} if answers else {}
        self._open().update(reply=words, declines=declines, **answer)

    def close(self) -> None:
        """End the open turn. The generator does this after the last."""
        if self._turn is not None:
            take, keys = self._take, self._turn
            # A careful agent looks around more than gold does, and must never fail for that.
            budget = 3 * len(take.steps) + 20
            self._draft.add_turn(keys.pop("user"), take.steps, **{"rivals": take.rivals, "budget": budget} | keys)
            self._turn, take.steps, take.rivals = None, [], []

    def _line(self, when: str, say: str, reply: str) -> None:
        line = {"when": when, "say": say, "after": len(self._take.steps)}
        self._listed("goal", line | ({"reply": reply} if reply else {}))

    def _listed(self, key: str, entry: Json) -> list[Json]:
        entries: list[Json] = self._open().setdefault(key, [])
        entries.append(entry)
        return entries

    def _open(self) -> dict[str, Json]:
        if self._turn is None:
            raise TemplateBug("begin a turn with `user` first")
        return self._turn

    def _before_any_turn(self) -> None:
        if self._turn is not None:
            raise TemplateBug("the starting world is shaped before the first turn. Later changes are events")
