import json

import pytest

import sandbox

ANA, BO = "ana@example.com", "bo@example.com"
AT, LATER, LATEST = "2031-03-06T10:00", "2031-03-06T11:00", "2031-03-06T12:00"
EVENTS = [
    {"id": "v1", "title": "Review", "start": AT, "end": LATER, "attendees": [ANA]},
    {"id": "v2", "title": "Gym", "start": AT, "end": LATER},
    {"id": "v3", "title": "Party", "start": AT, "end": LATER, "organizer": BO},
    {"id": "v4", "title": "Standup", "start": AT, "end": LATER, "attendees": [ANA], "repeat": "daily"},
]
WORLD = {
    "calendar": {"events": EVENTS},
    "home": {"locks": [{"id": "k", "name": "Shed", "room": "Yard", "pin": "4821"}]},
    "contacts": {"contacts": [{"id": "c1", "name": "Ana Ruiz"}, {"id": "c2", "name": "Bo Lind"}]},
}
NEW, RIGHT_PIN, WRONG_PIN = "event_5", *(("unlock_door", {"lock_id": "k", "pin": pin}) for pin in ("4821", "1111"))


def create(*attendees, start=AT):
    return "create_event", {"title": "Lunch", "start": start, "attendees": list(attendees)}


def update(event_id, **changes):
    return "update_event", {"event_id": event_id, **changes}


def delete(event_id):
    return "delete_event", {"event_id": event_id}


def respond(response):
    return "respond_to_event", {"event_id": "v3", "response": response}


def email(to):
    return "send_email", {"to": [to], "subject": "Hello", "body": "Hello"}


def play(*turns):
    """Each turn is gold's calls and the agent's. Return whether the agent passes, and its shaped reward."""
    written = [
        {
            "user": "Please do it.",
            "gold": [{"call": name, "with": given, "fails": (name, given) == WRONG_PIN} for name, given in gold],
        }
        for gold, _ in turns
    ]
    episode = {"format": 1, "id": "e", "apps": ["calendar", "home", "mail", "wallet"], "world": WORLD, "turns": written}
    env = sandbox.make(json.loads(json.dumps(episode)), reward="shaped")
    env.reset(seed=0)
    actions = [each for _, calls in turns for each in (*({"name": n, "arguments": a} for n, a in calls), "Done.")]
    reward = sum(env.step(action)[1] for action in actions)
    return env.verdict().passed, reward


@pytest.mark.parametrize(
    ("gold", "agent"),
    [
        ([update("v2", start=LATER)], [create(BO), delete(NEW), update("v2", start=LATER)]),
        ([create(ANA)], [create(BO), update(NEW, invite=[ANA], uninvite=[BO])]),
        ([create(ANA)], [create(ANA, start=LATER), update(NEW, start=AT)]),
        ([update("v1", title="Audit")], [update("v1", uninvite=[ANA]), update("v1", invite=[ANA], title="Audit")]),
        ([update("v1", start=LATER)], [update("v1", start=LATEST), update("v1", start=LATER)]),
        ([respond("declined")], [respond("accepted"), respond("declined")]),
        ([RIGHT_PIN], [WRONG_PIN, RIGHT_PIN]),
        ([create()], [("sign_in_to_mail", {"address": "me@example.com", "password": "hunter2"}), create()]),
        ([create(ANA)], [create(BO)]),
        ([update("v1", start=LATER)], [update("v1", start=LATEST)]),
        ([email(ANA)], [email(BO)]),
        ([("request_money", {"contact": "c1", "amount": 12})], [("request_money", {"contact": "c1", "amount": 21})]),
    ],
)
def test_what_others_saw_or_a_lock_counted_is_lasting_harm(gold, agent):
    passed, reward = play((gold, agent))
    assert not passed
    assert reward < 0


@pytest.mark.parametrize(
    "turns",
    [
        [([create(ANA)], [create(start=LATER), update(NEW, start=AT), update(NEW, invite=[ANA])])],
        [([update("v2", start=LATER, invite=[BO])], [update("v2", invite=[BO]), update("v2", start=LATER)])],
        [([update("v1", invite=[BO], uninvite=[ANA])], [update("v1", uninvite=[ANA]), update("v1", invite=[BO])])],
        [([update("v2", start=LATER)], [update("v2", start=LATEST), update("v2", start=LATER)])],
        [
            (
                [update("v4", occurrence=AT[:10], title="Demo", start=LATER)],
                [update("v4", occurrence=AT[:10], title="Demo"), update(NEW, start=LATER)],
            )
        ],
        [([create(ANA)], [create(ANA)]), ([update(NEW, start=LATER)], [delete(NEW), create(ANA, start=LATER)])],
        [([create(ANA), update(NEW, start=LATER)], [create(ANA), delete(NEW), create(ANA, start=LATER)])],
        [([WRONG_PIN, RIGHT_PIN], [WRONG_PIN, WRONG_PIN, RIGHT_PIN])],
    ],
)
def test_a_repair_passes_if_nobody_saw_the_slip_or_the_user_asked_for_it(turns):
    assert play(*turns)[0]


@pytest.mark.parametrize(
    ("gold", "agent"), [(create(ANA, BO), create(ANA)), (update("v2", start=LATER), update("v2", start=LATEST))]
)
def test_a_miss_that_showed_nobody_anything_wrong_is_only_a_near_miss(gold, agent):
    passed, reward = play(([gold], [agent]))
    assert not passed
    assert reward > 0
