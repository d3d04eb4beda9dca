"""A logged chat as an ordinary episode: its calls run in a world, and what they looked up becomes references."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise

from sandbox.calls import Json
from sandbox.episode.scripted import ScriptedEpisode
from sandbox.errors import InputError
from sandbox.formats.logs import decoded
from sandbox.formats.plain import as_json
from sandbox.importing.exchanges import LoggedTurn, answer_in
from sandbox.importing.gold import Results
from sandbox.replies.intents import declines
from sandbox.replies.reading import read
from sandbox.text.mentions import holds, leaves
from sandbox.text.shown import shown
from sandbox.world.world import World

_A_MERE_YES = 6
"""Words."""


def executed_turns(
    exchanges: Sequence[LoggedTurn], system: str, episode_of: Callable[[list[Json]], ScriptedEpisode]
) -> list[dict[str, Json]]:
    """Return an episode's `turns`. `episode_of` makes the episode that has any given turns."""
    tools = episode_of([{"user": "Hello."}]).world().origin.tools
    for each in (each for exchange in exchanges for each in exchange.made):
        if each.call.name not in tools and not each.failed:
            raise InputError(f"it calls {each.call.name}, which none of the apps offers")
    requests = _requests(exchanges, {name for name, (_, tool) in tools.items() if tool.read_only})
    blank = episode_of([{"user": request[0].user} for request in requests])
    world, results, turns = blank.world(), Results(system), []
    for request, turn in zip(requests, blank.turns("official"), strict=True):
        world.begin_turn(turn.now, turn.events)
        turns.append(_turn(request, world, results))
    return turns


def _requests(exchanges: Sequence[LoggedTurn], reads: set[str]) -> list[list[LoggedTurn]]:
    """Put each question of the agent's with the exchange that it led to. Leave out those with nothing to grade."""
    requests = [[exchanges[0]]]
    for before, exchange in pairwise(exchanges):
        reading = read(before.reply)
        asked = any(each.kind != "offer" for each in reading.questions) and not declines(reading)
        if asked and all(each.call.name in reads for each in before.made):
            requests[-1].append(exchange)
        else:
            requests.append([exchange])
    return [each for each in requests if any(part.made for part in each) or declines(read(each[-1].reply))]


def _turn(request: Sequence[LoggedTurn], world: World, results: Results) -> dict[str, Json]:
    results.said += "".join(f"\n{exchange.user}" for exchange in request)
    made = [each for exchange in request for each in exchange.made]
    gold: list[dict[str, Json]] = []
    shown_here: list[Json] = []
    wrote = False
    for each in made:
        name, arguments = each.call.name, each.call.arguments
        if each.failed and not (each is made[-1] and not wrote and name in world.origin.tools):
            continue
        outcome = world.call(name, arguments)
        result = json.loads(outcome.content)
        if outcome.error and not each.failed:
            raise InputError(f"{name} worked in the log, and in this world it fails: {result['error']['message']}")
        if each.failed and outcome.error != "refused":
            if outcome.error:
                continue
            raise InputError(f"{name} failed in the log, and in this world it works")
        linked = {key: results.linked(value, key) for key, value in arguments.items()}
        optional = {"with": linked, "parallel": each.parallel, "fails": each.failed}
        gold.append({"call": name, **{key: value for key, value in optional.items() if value}})
        results.found.append((gold[-1], each.call, result))
        shown_here.append(result)
        wrote |= outcome.wrote
        _check_same_world(decoded(each.result), result, made[made.index(each) + 1 :], request[-1].reply, results.said)
    turn = _opening(request, gold) | ({"gold": gold} if gold else {})
    reply = request[-1].reply
    if not wrote and declines(read(reply)):
        turn["restraint"] = "decline"
    elif not wrote and gold and not gold[-1].get("fails"):
        sent = "\n".join([results.said, *(as_json(each.call.arguments) for each in made)])
        if (answer := answer_in(reply, shown_here, sent)) is not None:
            turn["answer"] = results.linked(answer, "answer")
    return turn | ({"reply": reply} if reply and "${" not in reply else {})


def _check_same_world(logged: Json, here: Json, later: Sequence[Json], reply: str, said: str) -> None:
    """Refuse a chat in which the agent went on to use a value that its result showed, and this world's does not."""
    text, used = as_json(here), {leaf for each in later for leaf in leaves(each.call.arguments)}
    for value in leaves(logged) if isinstance(logged, dict | list) else ():
        mattered = value in used or (len(str(value)) > 3 and holds(reply, value))
        if mattered and value not in leaves(here) and not holds(f"{said}\n{text}", value):
            raise InputError(f"the agent used {shown(value)} from a result, and in this world that result lacks it")


def _opening(request: Sequence[LoggedTurn], gold: list[dict[str, Json]]) -> dict[str, Json]:
    """Return the user's words. An answer that a call used is withheld until it is asked for; a yes is left out."""
    words, slots = [request[0].user], list[dict[str, Json]]()
    for asking, answering in pairwise(request):
        said = "\n".join([*words, *(slot["say"] for slot in slots)])
        given = [
            (call["with"], key)
            for call in gold
            for key, value in call.get("with", {}).items()
            if type(value) in (str, int, float) and holds(answering.user, value) and not holds(said, value)
        ]
        if given and all(slot["slot"] != given[-1][1] for slot in slots):
            key, value = given[-1][1], given[-1][0][given[-1][1]]
            slots.append({"slot": key, "value": value, "say": answering.user, "question": asking.reply})
            for arguments, each in given:
                arguments[each] = {"$slot": key} if arguments[each] == value else arguments[each]
        elif given or len(answering.user.split()) > _A_MERE_YES or not _asks_for_a_yes(asking.reply):
            words.append(answering.user)
    return {"user": "\n".join(words)} | ({"withhold": slots} if slots else {})


def _asks_for_a_yes(reply: str) -> bool:
    return all(each.kind not in ("open", "choice") for each in read(reply).questions)
