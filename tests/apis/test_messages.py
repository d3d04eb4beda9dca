from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

SAM, TOM, MIRA = "+15035550113", "+15035550118", "+15035550111"


def texts(page):
    return [message["text"] for message in page["items"]]


def test_a_sent_text_heads_its_conversation(device):
    phone = device("messages")
    phone.send_message(to="503-555-0113", text="Soup")
    phone.send_message(to=SAM, text="With bread")
    assert texts(phone.read_conversation(phone=SAM))[:2] == ["With bread", "Soup"]
    assert phone.list_conversations()["items"][0]["name"] == "Sam Okafor"


def test_texts_need_a_signal_but_no_data(device):
    phone = device("messages", "settings")
    phone.set_wifi(on=False)
    phone.set_mobile_data(on=False)
    assert phone.send_message(to=SAM, text="Hi")["direction"] == "sent"
    phone.set_airplane_mode(on=True)
    assert "airplane" in phone.refused("send_message", to=SAM, text="Hi")


def test_a_text_needs_words_and_an_unblocked_number(device):
    phone = device("messages")
    assert "blocked" in phone.refused("send_message", to="+15035550123", text="Hi")
    assert "phone number" in phone.refused("send_message", to="Sam", text="Hi")
    assert "`text`" in phone.refused("send_message", to=SAM, text=" ")


def test_reading_clears_unread_without_counting_as_a_write(device):
    phone = device("messages")
    assert phone.list_conversations(unread_only=True)["total"] == 4
    assert not phone.world.call("read_conversation", {"phone": TOM}).wrote
    assert phone.list_conversations(unread_only=True)["total"] == 3


def test_a_search_takes_words_names_and_days(device):
    phone = device("messages")
    assert [text[-5:] for text in texts(phone.search_messages(query="tom GATE"))] == ["8264.", "5190."]
    assert phone.search_messages(query="gate", until="2031-01-14")["total"] == 1
    assert phone.search_messages(query="gate", since="2031-02-27")["total"] == 0


def test_deleting_a_sent_text_hides_it_but_leaves_it_in_the_state(device):
    phone = device("messages")
    sent = phone.send_message(to=SAM, text="Oops")
    phone.delete_message(message_id=sent["id"])
    assert phone.search_messages(query="oops")["total"] == 0
    assert "Oops" in [change.after.get("text") for change in phone.world.changes()]
    assert "no message" in phone.refused("delete_message", message_id=sent["id"])


def test_a_scheduled_text_can_be_cancelled_until_its_time_comes(device):
    phone = device("messages")
    assert "future" in phone.refused("schedule_message", to=SAM, text="Hi", send_at="2031-03-04T11:40")
    later = phone.schedule_message(to=SAM, text="Later", send_at="2031-03-04T12:00")
    phone.cancel_scheduled_message(message_id="s29")
    assert texts(phone.list_scheduled_messages()) == ["Later", "Happy birthday! See you tonight."]
    assert "not been sent" in phone.refused("delete_message", message_id=later["id"])
    phone.world.now += timedelta(minutes=20)
    assert phone.read_conversation(phone=SAM)["items"][0] == later | {"direction": "sent"}
    assert "already been sent" in phone.refused("cancel_scheduled_message", message_id=later["id"])


def test_a_text_dated_later_arrives_when_the_clock_gets_there(device):
    phone = device(
        "messages", data={"messages": {"messages": [{"phone": SAM, "text": "Hi", "at": "2031-03-04T12:00"}]}}
    )
    assert phone.list_conversations()["total"] == 0
    phone.world.now += timedelta(hours=1)
    assert texts(phone.read_conversation(phone=SAM)) == ["Hi"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["send", "schedule", "delete", "wait"]), st.sampled_from([SAM, MIRA])), max_size=9
    )
)
def test_conversations_hold_exactly_what_was_sent_and_not_deleted(device, steps):
    phone, kept = device("messages", data={}), {SAM: {}, MIRA: {}}
    for step, number in steps:
        now = phone.world.now
        if step == "send":
            kept[number][phone.send_message(to=number, text="Hi")["id"]] = now
        elif step == "schedule":
            at = now + timedelta(minutes=30)
            kept[number][phone.schedule_message(to=number, text="Hi", send_at=at.isoformat())["id"]] = at
        elif step == "wait":
            phone.world.now += timedelta(hours=1)
        elif shown := phone.read_conversation(phone=number)["items"]:
            del kept[number][phone.delete_message(message_id=shown[0]["id"])["deleted"]["id"]]
    for number, times in kept.items():
        shown = {message["id"] for message in phone.read_conversation(phone=number)["items"]}
        assert shown == {key for key, at in times.items() if at <= phone.world.now}
