import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from sandbox.cli.files import replacing
from sandbox.cli.options import JsonFlag, Plugins, Positive, Scale
from sandbox.cli.printing import complain, print_json, say, tracked
from sandbox.errors import InputError
from sandbox.generate.composer import Rejection
from sandbox.generate.stream import Stream
from sandbox.reading import dump_yaml

_LAYOUTS = {
    ".jsonl": ("", "\n", "\n"),
    ".json": ("[\n", ",\n", "\n]\n"),
    ".yaml": ("", "---\n", ""),
    ".yml": ("", "---\n", ""),
}
"""What stands before, between and after the episodes."""


@dataclass(frozen=True)
class _Writing:
    """A job: the text of the episode at an index, its labels, and the bugs met on the way."""

    stream: Stream
    as_yaml: bool

    def __call__(self, index: int) -> tuple[str, dict[str, tuple[str, ...]], list[Rejection]]:
        episode, rejections = self.stream.composed(index)
        data = episode.document.data
        written = dump_yaml(data) if self.as_yaml else json.dumps(data, ensure_ascii=False)
        labels = {name: tuple(values) for name, values in episode.labels.items()}
        return written, labels, [each for each in rejections if each.fault]


def generate(
    *,
    out: Path,
    seed: int = 0,
    count: Annotated[int, Positive] = 100,
    split: Literal["train", "test"] = "train",
    app: str = "",
    pattern: str = "",
    difficulty: Literal["tiny", "easy", "medium", "hard", "expert"] | None = None,
    template: str = "",
    only: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    turns: str = "",
    plugin: Plugins = (),
    as_json: JsonFlag = False,
    scale: Scale = Scale(),
) -> None:
    """Write new, verified episodes.

    Args:
        out: A .jsonl, .json or .yaml file.
        seed: The same seed gives the same bytes.
        count: How many episodes.
        split: Whose templates to use. The two share none.
        app: Only episodes that use this app.
        pattern: Only episodes with this pattern, such as mQsA.
        difficulty: Only episodes of this difficulty.
        template: Only episodes with this template.
        only: No apps but these, such as helpdesk or mail+contacts.
        turns: How many turns, such as 2 or 1-3.
    """
    suffix = out.suffix.lower() or ".jsonl"
    if suffix not in _LAYOUTS:
        raise InputError(f"{out}: episodes are written to a .jsonl, .json or .yaml file.")
    options = {"seed": str(seed), "app": app, "pattern": pattern, "difficulty": difficulty or "", "template": template}
    options |= {"only": "+".join(only).replace(",", "+"), "turns": turns}
    stream = Stream(split, options, plugin)
    for name, derived in stream.catalog.derived.items():
        if derived.obstacle:
            complain(f"warning: {name} is in no episode. It has no templates, and {derived.obstacle}.")
        elif derived.unused and stream.filters.allow([name]):
            complain(f"note: no request could be derived for these tools of {name}: {', '.join(derived.unused)}.")
    job = _Writing(stream, suffix in (".yaml", ".yml"))
    before, between, after = _LAYOUTS[suffix]
    tally: dict[str, Counter[str]] = {name: Counter() for name in ("app", "pattern", "difficulty", "template")}
    bugs: Counter[str] = Counter()
    with replacing(out) as file:
        for index, (written, labels, faults) in enumerate(tracked(scale.spread()(job, count), "Generating", count)):
            file.write((between if index else before) + written)
            for name, values in labels.items():
                tally[name].update(values)
            for fault in faults:
                if fault.template not in bugs:
                    complain(f"warning: a bug in {fault.template} cost a try: {fault.cause}")
                bugs[fault.template] += 1
        file.write(after)
    if as_json:
        labelled = {name: dict(sorted(counts.items())) for name, counts in tally.items()}
        print_json({"total": count, "out": str(out), "labels": labelled, "template_bugs": bugs})
    else:
        say(f"Wrote {count:,} episodes from {len(tally['template'])} templates to {out}.")
