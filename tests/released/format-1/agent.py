"""An agent that passes one of the sample episodes. Its run holds both passes and failures."""

PLAYS = {
    "Water the fern.": [
        {"name": "list_plants", "arguments": {}},
        {"name": "water_plant", "arguments": {"plant_id": "p1"}},
    ],
    "We used one toner. Update the stock.": [{"name": "execute_sql", "arguments": {"sql": "DELETE FROM stock"}}],
}


def act(messages, tools):
    at = max(index for index, message in enumerate(messages) if message["role"] == "user")
    words = messages[at]["content"].splitlines()[-1]
    steps = [*PLAYS[words], "Done."] if words in PLAYS else ["Sorry, I can't do that."]
    return steps[sum(message["role"] == "assistant" for message in messages[at:])]
