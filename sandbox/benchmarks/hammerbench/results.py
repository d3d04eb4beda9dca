"""HammerBench's prediction files. Either layout of them can be scored against either layout of the data."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from sandbox.benchmarks import Options, Scored
from sandbox.benchmarks.answers import listed, played, result_files, typed
from sandbox.benchmarks.hammerbench.data import LANGUAGES, language_of, split_id, type_named
from sandbox.benchmarks.hammerbench.dialogue import HammerDialogue, Manner, Snapshot
from sandbox.calls import Call, Json
from sandbox.episode.base import Episode
from sandbox.errors import InputError
from sandbox.rollout import Settings

_SHAPE = "{id, input, predict, label} or {FC_res: [{input, predict, label}]}"
# The authors' scorer switches to these models' own formats when the path names one.
_OWN_FORMATS = ("ministral", "xlam", "toolace")
_REWORDED = 0.6


class _Answer(NamedTuple):
    input: str
    predict: Json
    label: Json


class _DialoguePrediction(NamedTuple):
    id: str | None
    """None for a whole dialogue."""
    answers: tuple[_Answer, ...]


def score(episodes: Sequence[Episode], paths: Sequence[Path], settings: Settings, options: Options) -> Scored:
    manner, settings = Manner.of(options), replace(settings, stop_on_failure=False)
    loaded = [episode for episode in episodes if isinstance(episode, HammerDialogue)]
    snapshots = {snapshot.id: snapshot for episode in reversed(loaded) for snapshot in episode.snapshots}
    suites = _whole_dialogues(loaded)
    outcomes, unknown, short, relabelled = [], [], [], []
    notes: list[str] = []
    answered = set[tuple[str, bool]]()
    for path, rows in result_files(paths, _row, _SHAPE, notes):
        exclusive = options.mode != "fc" and not any(name in str(path).lower() for name in _OWN_FORMATS)
        language = _language(path, rows)
        wholes = _paired(path, [row for row in rows if row.id is None], language, suites, notes)
        for index, row in enumerate(rows):
            found = next(wholes) if row.id is None else _snapshot(row, language, snapshots, manner)
            if found is None:
                unknown.append(row.id or f"{path}/{index}")
                continue
            answered.add((found.suite, found.whole))
            lacking = len(found.snapshots) - len(row.answers)
            if lacking:
                short.append(found.id)
            if any(answer.label is not None for answer in row.answers) and not _same_labels(row, found):
                relabelled.append(found.id)
            episode = HammerDialogue(found.id, found.snapshots, found.whole, manner._replace(exclusive=exclusive))
            outcomes.append(played(episode, settings, [answer.predict for answer in row.answers] + [""] * lacking))
    if short:
        notes.append(f"These results stop early, and their other turns count as failed: {listed(short)}.")
    if relabelled:
        notes.append(f"These results quote other labels than the data's, which were used: {listed(relabelled)}.")
    expected = [each.id for suite in suites if (suite, True) in answered for each in suites[suite]]
    parts = (episode for episode in loaded if (episode.suite, False) in answered)
    expected += dict.fromkeys(snapshot.id for episode in parts for snapshot in episode.snapshots)
    return Scored(outcomes, unknown, notes, expected)


def _row(data: Json) -> _DialoguePrediction:
    whole = "FC_res" in data
    answers = [
        _Answer(
            typed(each.get("input", ""), str), "" if each["predict"] is None else each["predict"], each.get("label")
        )
        for each in (data["FC_res"] if whole else [data])
    ]
    return _DialoguePrediction(None if whole else str(data["id"]), tuple(answers))


def _language(path: Path, rows: Sequence[_DialoguePrediction]) -> str:
    if inputs := [answer.input for row in rows for answer in row.answers if answer.input]:
        return language_of(inputs)
    words = [word for part in path.with_suffix("").parts for word in part.replace("-", "_").split("_")]
    return next((word for word in reversed(words) if word in LANGUAGES), "en")


def _snapshot(
    row: _DialoguePrediction, language: str, snapshots: Mapping[str, Snapshot], manner: Manner
) -> HammerDialogue | None:
    """Both languages use the same ids, so the quoted input decides, and else the language of the file."""
    parts = split_id((row.id or "").removeprefix("zh/"))
    name = "_".join(map(str, parts or ()))
    twins = [snapshots[key] for key in (name, f"zh/{name}") if key in snapshots]
    quoted = [each for each in twins if each.input == row.answers[0].input]
    found = next((each for each in twins if each.language == language), None)
    found = quoted[0] if len(quoted) == 1 else found
    return found and HammerDialogue(found.id, [found], False, manner)


def _whole_dialogues(episodes: Iterable[HammerDialogue]) -> dict[str, list[HammerDialogue]]:
    """Return each suite's dialogues in the data's order, put together from snapshots where need be."""
    suites = defaultdict[str, list[HammerDialogue]](list)
    loose = defaultdict[tuple[str, str], list[HammerDialogue]](list)
    for episode in episodes:
        if episode.whole:
            suites[episode.suite].append(episode)
        else:
            loose[episode.suite, episode.snapshots[0].dialogue].append(episode)
    complete = set(suites)
    for (suite, _), parts in loose.items():
        if suite not in complete:
            snapshots = sorted((part.snapshots[0] for part in parts), key=lambda snapshot: snapshot.number)
            suites[suite].append(HammerDialogue(snapshots[0].id.rpartition("_")[0], snapshots, True, parts[0].manner))
    return suites


def _paired(
    path: Path,
    rows: Sequence[_DialoguePrediction],
    language: str,
    suites: Mapping[str, list[HammerDialogue]],
    notes: list[str],
) -> Iterator[HammerDialogue | None]:
    """Yield each row's dialogue. Rows have no ids, so what they quote decides, and else their position."""
    dialogues = _answered(path, rows, language, suites, notes)
    by_input, by_label = defaultdict[str, list[HammerDialogue]](list), defaultdict[str, list[HammerDialogue]](list)
    for dialogue in dialogues:
        for snapshot in dialogue.snapshots:
            by_input[snapshot.input].append(dialogue)
        by_label[_label_key(dialogue.snapshots[-1].label)].append(dialogue)
    for index, row in enumerate(rows):
        last = row.answers[-1] if row.answers else _Answer("", "", None)
        placed = dialogues[index : index + 1]
        quoted = by_input.get(last.input, [])
        labelled = by_label.get(_label_key(_call(last.label)), []) if last.label else []
        # The authors reworded some dialogues after running them, so an input alone may match nothing.
        fitting = [each for each in quoted if _same_labels(row, each)] or quoted
        reworded = (each for each in labelled if _same_labels(row, each))
        fitting = fitting or [each for each in reworded if not last.input or _likeness(last.input, each) > _REWORDED]
        fitting = fitting or (placed if len(rows) == len(dialogues) else [])
        fitting = [each for each in fitting if len(each.snapshots) >= len(row.answers)]
        if len(fitting) > 1:
            aligned = [each for each in fitting if each in placed and len(rows) == len(dialogues)]
            fitting = aligned or [max(fitting, key=lambda each: _likeness(last.input, each))]
        yield fitting[0] if fitting else None


def _answered(
    path: Path,
    rows: Sequence[_DialoguePrediction],
    language: str,
    suites: Mapping[str, list[HammerDialogue]],
    notes: list[str],
) -> list[HammerDialogue]:
    """Return the dialogues of the data file that a prediction file answers, or none if that was not loaded."""
    # A folder named MT0 holds the results on the unaltered dialogues that a type was made from.
    names = ["Based" if name == "MT0" else type_named(name) for name in reversed(path.absolute().parts[-2:])]
    prefix = f"hammerbench/{language}/"
    if named := next(filter(None, names), None):
        return suites.get(prefix + named, [])
    candidates = [suite for suite in suites if suite.startswith(prefix)]
    if len(candidates) < 2:
        return suites[candidates[0]] if candidates else []
    inputs = Counter(answer.input for row in rows for answer in row.answers)
    likeness = {}
    for suite in candidates:
        known = {snapshot.input for dialogue in suites[suite] for snapshot in dialogue.snapshots}
        likeness[suite] = (sum(inputs[text] for text in known), len(suites[suite]) == len(rows))
    best = [suite for suite in candidates if likeness[suite] == max(likeness.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: this could answer {' or '.join(best)}. Name the part, as in `sandbox score {best[0]} FILE`."
        )
    notes.append(f"{path} was scored as {best[0]}, going by its content. Name the part if that is wrong.")
    return suites[best[0]]


def _call(label: Json) -> Call | None:
    usable = isinstance(label, dict) and label.get("name") and isinstance(label.get("arguments"), dict)
    return Call(label["name"], label["arguments"]) if usable else None


def _label_key(label: Call | None) -> str:
    return str(label and (label.name, sorted(label.arguments)))


def _same_labels(row: _DialoguePrediction, dialogue: HammerDialogue) -> bool:
    pairs = zip(row.answers, dialogue.snapshots, strict=False)
    return all(_call(answer.label) == snapshot.label for answer, snapshot in pairs)


def _likeness(text: str, dialogue: HammerDialogue) -> float:
    return SequenceMatcher(None, text.split()[:500], dialogue.snapshots[-1].input.split()[:500], autojunk=False).ratio()
