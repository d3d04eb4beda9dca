"""A model as the agent."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

from sandbox.calls import Json, Message
from sandbox.episode.toolset import Toolset
from sandbox.models.client import connected
from sandbox.models.history import SENT
from sandbox.models.model import Model
from sandbox.models.offer import Offer
from sandbox.rollout import Rollout
from sandbox.runs.agents import AgentReply, Ask
from sandbox.runs.chat import chat_of, for_prompting, with_system


@dataclass(frozen=True)
class Endpoint:
    model: Model
    prompting: bool = False
    system: str = ""

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def settings(self) -> Mapping[str, Json]:
        model = self.model
        unusual = {"api": model.api != "chat" and model.api, "drop_reasoning": not model.echo, "system": self.system}
        usual = {"model": model.name, "base_url": model.address, "request": dict(model.request)}
        return usual | {name: value for name, value in unusual.items() if value}

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[Ask]:
        # The server's own messages, by the turn at which their conversation began and their place in it.
        received: WeakKeyDictionary[Rollout, dict[tuple[int, int], Message]] = WeakKeyDictionary()

        async def ask(rollout: Rollout, start: int) -> AgentReply:
            sent, chat = received.setdefault(rollout, {}), chat_of(rollout, start)
            place = start, len(chat)
            chat = [each | {SENT: sent[start, at]} if (start, at) in sent else each for at, each in enumerate(chat)]
            chat, offer = with_system(chat, self.system), _offer(rollout.tools)
            if self.prompting:
                chat, offer = for_prompting(chat, rollout.tools.schemas), Offer()
            message, tokens, outage, retries, seconds = await complete(chat, offer)
            if message is not None:
                sent[place] = message
            return AgentReply(message and offer.inward(message), tokens, outage, retries, seconds)

        async with connected(self.model) as complete:
            yield ask


@lru_cache(maxsize=256)
def _offer(tools: Toolset) -> Offer:
    return Offer(tools.schemas)
