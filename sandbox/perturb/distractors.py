"""Plausible tools that no episode needs. They belong to no app, so none can be another way to the right answer."""

from collections.abc import Collection
from itertools import product
from random import Random

from sandbox.calls import Json

_THINGS = (
    *("parking_permit", "library_loan", "gym_class", "print_job", "podcast_feed", "vpn_profile", "insurance_claim"),
    *("vet_visit", "laundry_pickup", "museum_pass", "bike_rental", "photo_album", "tax_form", "warranty_case"),
    *("language_lesson", "storage_locker", "car_wash", "fax_cover", "chess_game", "donation_pledge"),
)
_ACTIONS = (
    ("get", "Show one {} in full.", ("reference",)),
    ("search", "Find a {} by the words in its label.", ("query",)),
    ("create", "Set up a new {}.", ("label", "date")),
    ("rename", "Give a {} another label.", ("reference", "label")),
    ("cancel", "Cancel a {} for good.", ("reference",)),
)
_PARAMETERS = {
    "reference": "The reference number of the {}.",
    "query": "Words to look for.",
    "label": "What to call the {}.",
    "date": "The day it starts, as YYYY-MM-DD.",
}


def distractors(count: int, taken: Collection[str], random: Random) -> list[dict[str, Json]]:
    """Return up to `count` schemas, of the hundred that there are."""
    pool = [(thing, *action) for thing, action in product(_THINGS, _ACTIONS) if f"{action[0]}_{thing}" not in taken]
    schemas = []
    for thing, verb, description, names in random.sample(pool, min(count, len(pool))):
        noun = thing.replace("_", " ")
        properties = {name: {"type": "string", "description": _PARAMETERS[name].format(noun)} for name in names}
        parameters = {
            "type": "object",
            "properties": properties,
            "required": list(names),
            "additionalProperties": False,
        }
        function = {"name": f"{verb}_{thing}", "description": description.format(noun), "parameters": parameters}
        schemas.append({"type": "function", "function": function})
    return schemas
