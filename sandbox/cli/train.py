from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sandbox.cli.options import JsonFlag
from sandbox.cli.printing import complain, print_json, print_table, say
from sandbox.models.local import require_model
from sandbox.training.plan import Plan
from sandbox.training.results import results_of
from sandbox.training.tasks import Tasks


def train(
    folder: Path,
    /,
    *,
    plan: Annotated[Plan, Parameter(name="*")] = Plan(),
    data: Path | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Fine-tune a small model on tiny episodes, go on with GRPO, and measure what it learned.

    Args:
        folder: For the models, the measured conversations and the curve. Give it again to resume.
        data: BFCL's data, instead of the cached download.
    """
    require_model(plan.model, "matplotlib")
    from sandbox.training.picture import draw
    from sandbox.training.recipe import Recipe

    Recipe(plan, folder, Tasks(plan.episodes, data), complain).run()
    results = results_of(plan, folder)
    draw(results, picture := folder / "curve.png")
    if as_json:
        print_json(results)
        return
    rows = [
        (title, each["before"]["value"], each["after"]["value"], _points(each["gain"]))
        for title, each in results["experiments"].items()
    ]
    print_table(("Experiment", "Before", "After", "Gain in points"), rows, "Pass rates, with paired 95% intervals")
    say(f"The curve is in {picture}.")


def _points(gain: Mapping[str, float]) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * gain[name] for name in ("value", "low", "high")))
