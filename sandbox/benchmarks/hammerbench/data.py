"""HammerBench's data files, in both layouts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from sandbox.benchmarks.answers import records, typed
from sandbox.benchmarks.hammerbench.dialogue import HammerDialogue, Manner, Snapshot
from sandbox.calls import Call, Json
from sandbox.errors import InputError, suggest

LANGUAGES = ("en", "zh")
_MULTI_TURN = ("Based", "mQmA", "mQsA", "sQmA", "SO-case1", "SO-case2", "mSv", "External", "IS")
_SINGLE_TURN = tuple(f"{prefix}ST-{kind}" for prefix in ("", "ir-") for kind in ("Perfect", "Imperfect", "External"))
_GROUPS = {"multi-turn": _MULTI_TURN, "single-turn": _SINGLE_TURN}
_SHAPE = "{id, messages, multiple_tools, single_tool}, with a gold call or refusal after the last user message"
_SNAPSHOT_ID = re.compile(r"(.+)_([0-9]{1,9})_([0-9]{1,9})")
_HAN = re.compile("[\u4e00-\u9fff]")


def type_named(name: str) -> str | None:
    """Return the type that a name such as `HammerBench_SO_case1.json` stands for."""
    word = name.partition(".")[0].lower().replace("_", "-").removeprefix("hammerbench-").replace("sqsa", "based")
    return next((each for each in (*_MULTI_TURN, *_SINGLE_TURN) if each.lower() == word), None)


def split_id(name: str) -> tuple[str, str, int] | None:
    """Return the type, dialogue and turn of a snapshot's id."""
    match = _SNAPSHOT_ID.fullmatch(name)
    return (type_named(match[1]) or match[1], match[2], int(match[3])) if match else None


def language_of(texts: Sequence[str]) -> str:
    return "zh" if 2 * sum(bool(_HAN.search(text)) for text in texts) > len(texts) else "en"


def data_files(data: Path) -> list[Path]:
    """Find the data files. The authors' `examples.json` repeats a record, so it counts only where it is alone."""
    if data.is_file():
        return [data]
    root = data / "data" if (data / "data").is_dir() else data
    files = [path for path in sorted(root.rglob("*.json*")) if path.suffix in (".json", ".jsonl", ".gz")]
    files = [path for path in files if not {"logs", "predictions", ".cache"} & set(path.relative_to(root).parts)]
    named = [path for path in files if type_named(path.name) or re.match("(multi|single)[-_]?turn", path.name, re.I)]
    if found := named or [path for path in files if path.stem == "examples"]:
        return found
    raise InputError(
        f"{data}: HammerBench's data is not there. Name a data file, or the folder that has "
        "data/en/multi-turn.json or data/en/multi-turn/HammerBench_Based.json."
    )


def read_dialogues(data: Path, part: str, manner: Manner) -> list[HammerDialogue]:
    languages, types = _selection(part)
    dialogues: dict[str, HammerDialogue] = {}
    for path in data_files(data):
        language = next((name for name in reversed(path.absolute().parts[-3:-1]) if name in LANGUAGES), None)
        named = type_named(path.name)
        if (language and language not in languages) or (types and named and named not in types):
            continue
        for index, dialogue in enumerate(_read_file(path, language, manner)):
            first = dialogue.snapshots[0]
            if first.language in languages and (not types or first.type in types):
                if dialogue.id in dialogues:
                    name = f"{path.relative_to(data).with_suffix('').as_posix() if path != data else path.stem}/{index}"
                    dialogue = HammerDialogue(name, dialogue.snapshots, dialogue.whole, manner)
                dialogues[dialogue.id] = dialogue
    if not dialogues:
        raise InputError(f"{data} holds nothing of hammerbench/{part}. Name a folder that does with --data.")
    return list(dialogues.values())


def _selection(part: str) -> tuple[Sequence[str], Sequence[str]]:
    """Return a part's languages and types. No types means all of them."""
    languages: Sequence[str] = LANGUAGES
    types: Sequence[str] = ()
    for word in filter(None, part.split("/")):
        if word in LANGUAGES:
            languages = (word,)
        elif named := type_named(word):
            types = (named,)
        elif group := _GROUPS.get(word.replace("_", "-")):
            types = group
        else:
            known = (*LANGUAGES, *_GROUPS, *_MULTI_TURN, *_SINGLE_TURN)
            raise InputError(f'HammerBench has no part "{word}".{suggest(word, known)} It has {", ".join(known)}.')
    return languages, types


def _read_file(path: Path, language: str | None, manner: Manner) -> Iterator[HammerDialogue]:
    found = list(records(path))
    if not found:
        raise InputError(f"{path}: there are no records in this file. Each should be {_SHAPE}.")
    language = language or language_of([each.read(_first_words, _SHAPE) for each in found])
    kind = type_named(path.name) or path.stem
    read = [each.read(partial(_record, language, kind, index), _SHAPE) for index, each in enumerate(found)]
    numbers = defaultdict[tuple[str, str], set[int]](set)
    for snapshots, _ in read:
        numbers[snapshots[0].type, snapshots[0].dialogue].update(snapshot.number for snapshot in snapshots)
    altered = _listed_turns(path, kind, len(found))
    for index, (snapshots, whole) in enumerate(read):
        held = numbers[snapshots[0].type, snapshots[0].dialogue]
        placed = [each._replace(last=each.number == max(held), siblings=len(held)) for each in snapshots]
        if placed[0].type == "mSv":
            placed = [each._replace(altered=each.last) for each in placed]
        elif whole and altered:
            placed = [each._replace(altered=each.number - 1 in altered[index]) for each in placed]
        yield HammerDialogue(f"{language}/{path.stem}/{index}" if whole else placed[0].id, placed, whole, manner)


def _first_words(data: Json) -> str:
    return typed(data["messages"][0]["content"], str)


def _record(language: str, kind: str, index: int, data: Json) -> tuple[list[Snapshot], bool]:
    """Return a record's snapshots, and whether it is a whole dialogue."""
    parts = split_id(str(data.get("id")))
    kind, dialogue, number = parts or (kind, str(data.get("id", index)), 0)
    snapshots = []
    for turn, (history, said, label) in enumerate(_turns(data["messages"]), 1):
        keys = ("multiple_tools", "single_tool") if turn == 1 else ("single_tool", "multiple_tools")
        tools = _tools(data[next((key for key in (*keys, "tools") if data.get(key)), keys[0])])
        altered = label is None or (kind == "External" and "EK>:" in said)
        snapshots.append(Snapshot(language, kind, dialogue, number or turn, history, tools, label, altered))
    last = snapshots[-1]
    return ([last], False) if parts else (snapshots, True)


def _turns(messages: Iterable[Json]) -> Iterator[tuple[str, str, Call | None]]:
    """Yield for each user turn the conversation as the authors show it, the user's words and the gold call."""
    lines: list[str] = []
    said: str | None = None
    label: Json = None
    for message in messages:
        role, label = message["role"], message["content"]
        if role == "function call":
            call = Call(typed(label["name"], str), typed(label["arguments"], dict)) if label["name"] else None
            yield "\n".join(lines), typed(said, str), call
        elif role == "assistant" and said is not None:
            yield "\n".join(lines), said, None
        if role != "function call":
            lines.append(f"{role}:{typed(label, str)}")
        said = label if role == "user" else None
    if said is not None:
        raise ValueError


def _tools(tools: Json) -> list[dict[str, Json]]:
    for tool in typed(tools, list):
        typed(tool["name"], str)
        for slot in tool["parameters"]["properties"].values():
            typed(slot, dict)
    return list(tools)


def _listed_turns(path: Path, kind: str, count: int) -> list[list[int]]:
    """Read the zero-based altered turns that the authors list beside a data file."""
    listing = path.parent / "snapshot_id" / f"snap_shot_id_{kind.replace('-', '_')}.json"
    if not listing.is_file():
        return []
    turns = [each.read(lambda data: typed(data, list), "a list of turns") for each in records(listing)]
    if len(turns) != count:
        raise InputError(
            f"{listing}: this lists {len(turns)} dialogues, and {path.name} has {count}. "
            "Take both from the same commit, or remove the list."
        )
    return turns
