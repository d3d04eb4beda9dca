import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sandbox.calls import Json
from sandbox.cli.options import JsonFlag, Plugins, Positive, Selection
from sandbox.cli.printing import print_json, print_table, say, tracked
from sandbox.contamination.comparison import FEWEST_EPISODES, THRESHOLD, Comparison, Score, compare
from sandbox.contamination.local_model import LocalModel
from sandbox.contamination.passages import PARTS, Passage, passages
from sandbox.errors import InputError


def contamination(
    old: Annotated[str, Parameter(help="The suite, file or folder that the model may have seen.")],
    new: Annotated[str, Parameter(help="One that it cannot have seen, and as like the first as possible.")],
    /,
    *,
    model: str,
    reference: str | None = None,
    limit: Annotated[int | None, Positive] = None,
    data: Path | None = None,
    plugin: Plugins = (),
    as_json: JsonFlag = False,
) -> None:
    """Tell whether a model looks to have seen a suite, from its loss there and on another.

    Args:
        model: A folder, or a name on the Hugging Face Hub.
        reference: A model that saw neither, such as the same one before fine-tuning. It corrects for their styles.
        limit: Only the first so many episodes of each; 100 of an endless suite by default.
        data: A benchmark's data, instead of the cached download.
    """
    selection = Selection(plugin=plugin, limit=limit, data=data)
    first, second = passages(selection.load(old)), passages(selection.load(new))
    parts = [part for part in PARTS if min(_having(part, first), _having(part, second)) >= FEWEST_EPISODES]
    if not parts:
        found = f'"{old}" has {_having("words", first)}, and "{new}" has {_having("words", second)}'
        raise InputError(f"an interval needs {FEWEST_EPISODES} episodes with different text in each suite. {found}.")
    if shared := set(first) & set(second):
        warnings.warn(f"{len(shared)} of the episodes are in both suites, which hides any difference.", stacklevel=1)
    texts = list(dict.fromkeys([*first, *second]))
    models = [LocalModel(name) for name in (model, reference) if name is not None]
    losses = [dict(zip(texts, tracked(each.losses(texts), "Reading", len(texts)), strict=True)) for each in models]
    compared = {part: compare(_scores(part, first, losses), _scores(part, second, losses)) for part in parts}
    verdict = _verdict(old, new, compared, corrected=reference is not None)
    if as_json:
        given = {"old": old, "new": new, "model": model, "reference": reference}
        seen = any(each.looks_seen for each in compared.values())
        figures = {part: _figures(each) for part, each in compared.items()}
        print_json({**given, "looks_seen": seen, "verdict": verdict, "metrics": figures})
    else:
        _show(compared, corrected=reference is not None)
        say(verdict, "bold")


def _having(part: str, texts: Sequence[Passage]) -> int:
    return sum(any(line.part == part for line in passage) for passage in texts)


def _scores(
    part: str, texts: Sequence[Passage], losses: Sequence[Mapping[Passage, Mapping[str, float]]]
) -> list[Score]:
    sizes = {passage: sum(len(line.text) for line in passage if line.part == part) for passage in texts}
    return [Score(size, *(each[passage][part] for each in losses)) for passage, size in sizes.items() if size]


def _verdict(old: str, new: str, compared: Mapping[str, Comparison], *, corrected: bool) -> str:
    lower = " and ".join(PARTS[part] for part, each in compared.items() if each.looks_seen)
    if not lower:
        unsure = any(each.low < THRESHOLD for each in compared.values())
        caveat = " The interval leaves room for a lower one, which more episodes could show." if unsure else ""
        return f"{old} does not look seen: the loss is not clearly lower than on {new}.{caveat}"
    finding = f"the loss on {lower} is clearly lower than on {new}"
    if corrected:
        return f"{old} looks seen: {finding}, even against the reference. Training on similar episodes can do that too."
    advice = "To tell which, give --reference a model that saw neither."
    return f"{old} looks seen, unless it is only plainer in style: {finding}. {advice}"


def _figures(comparison: Comparison) -> dict[str, Json]:
    sides = {"old": comparison.old._asdict(), "new": comparison.new._asdict()}
    return comparison._asdict() | sides | {"looks_seen": comparison.looks_seen}


def _show(compared: Mapping[str, Comparison], *, corrected: bool) -> None:
    rows = []
    for part, each in compared.items():
        sides, ratio = (each.old, each.new), f"{each.ratio:.2f} ({each.low:.2f} to {each.high:.2f})"
        losses = [" / ".join(f"{side.loss:.3f}" for side in sides)]
        if corrected:
            losses.append(" / ".join(f"{side.reference:.3f}" for side in sides))
        rows.append((PARTS[part], f"{each.old.episodes} / {each.new.episodes}", *losses, ratio))
    headings = ("Model", "Reference", "Ratio over the reference's") if corrected else ("Model", "Ratio")
    print_table(("Text", "Episodes", *headings), rows, "Nats per character, old / new, with 95% intervals")
