import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import InputError

OWN, SAM, MIRA = "noor.haddad@example.com", "sam.okafor@example.com", "mira.chen@example.com"


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ({"query": "launch LEGAL"}, ["e573"]),
        ({"sender": "tom"}, ["e529", "e146"]),
        ({"query": "glaze"}, []),
        ({"query": "glaze", "folder": "Spam"}, ["e925"]),
        ({"unread_only": True, "since": "2031-03-04"}, ["e573", "e207"]),
        ({"starred_only": True}, ["e529"]),
        ({"until": "2031-02-18"}, ["e614"]),
        ({"page": 2}, ["e958", "e273", "e614"]),
    ],
)
def test_a_search_filters_and_shows_the_newest_first(device, search, found):
    assert [email["id"] for email in device("mail").search_emails(**search)["items"]] == found


def test_only_reading_shows_the_whole_email_and_its_thread(device):
    phone = device("mail")
    assert "27 March" not in str(phone.search_emails(query="legal"))
    opened = phone.read_email(email_id="e573")
    assert "27 March" in opened["email"]["body"]
    assert not opened["email"]["unread"]
    assert [email["id"] for email in opened["rest_of_thread"]] == ["e837", "e462"]


def test_signing_out_locks_the_mailbox_and_leaves_no_write(device):
    phone = device("mail")
    assert not phone.world.call("sign_out_of_mail", {}).wrote
    assert "`sign_in_to_mail`" in phone.refused("search_emails")
    assert "wrong" in phone.refused("sign_in_to_mail", address=OWN, password="JUNIPER-KILN-73")
    phone.sign_in_to_mail(address=OWN, password="juniper-Kiln-73")
    assert phone.list_drafts()["total"] == 2


def test_offline_mail_can_be_read_but_a_draft_stays_unsent(device):
    phone = device("mail", "settings")
    phone.set_airplane_mode(on=True)
    assert "airplane" in phone.refused("send_draft", draft_id="d48")
    assert phone.list_drafts()["total"] == 2


def test_each_recipient_is_stored_once_in_one_spelling(device):
    phone = device("mail")
    sent = phone.send_email(to=f"{SAM.upper()}, {MIRA}", cc=[SAM], subject="Hi", body="Hello")
    assert (sent["to"], sent["cc"], sent["folder"]) == ([MIRA, SAM], [], "sent")
    assert "at least one" in phone.refused("send_email", to=[], subject="Hi", body="Hello")
    assert "email address" in phone.refused("send_email", to=["Sam"], subject="Hi", body="Hello")


@pytest.mark.parametrize("answered", ["e837", "e462", "e573"])
def test_a_reply_is_the_same_whichever_email_of_the_thread_it_answers(device, answered):
    sent = device("mail").reply_to_email(email_id=answered, body="Yes")
    assert (sent["to"], sent["cc"], sent["thread"], sent["subject"]) == ([MIRA], [], "e837", "Re: Onboarding launch")


def test_a_reply_to_all_copies_everyone_but_the_user(device):
    sent = device("mail").reply_to_email(email_id="e573", body="Yes", reply_all=True)
    assert sent["cc"] == ["jonas.weber@example.com", "priya.nair@example.com"]


def test_a_forward_carries_the_original(device):
    phone = device("mail")
    opened = phone.read_email(email_id=phone.forward_email(email_id="e305", to=[SAM])["id"])
    assert opened["email"]["subject"].startswith("Fwd: Your stay")
    assert "HC7Q42" in opened["forwarded"]["body"]


def test_mail_is_filed_and_marked(device):
    phone = device("mail")
    assert "receipts, travel, work" in phone.refused("move_email", email_id="e146", folder="Choir")
    phone.create_mail_folder(name="Choir")
    assert "already" in phone.refused("create_mail_folder", name="CHOIR")
    phone.move_email(email_id="e146", folder="choir")
    assert phone.mark_email(email_id="e146", starred=True, unread=True)["starred"]
    assert phone.list_mail_folders()[-1] == {"name": "choir", "emails": 1, "unread": 1}
    assert "own emails" in phone.refused("move_email", email_id="e146", folder="sent")


def test_sending_by_way_of_a_draft_equals_sending_at_once(device):
    direct, drafted = device("mail"), device("mail")
    direct.send_email(to=[SAM], subject="Hi", body="Hello")
    draft = drafted.save_draft(subject="Hi", body="Hello")["id"]
    assert "at least one" in drafted.refused("send_draft", draft_id=draft)
    drafted.save_draft(draft_id=draft, to=[SAM])
    drafted.send_draft(draft_id=draft)
    assert drafted.world.changes() == direct.world.changes()


def test_a_deleted_draft_is_not_sent(device):
    phone = device("mail")
    phone.delete_draft(draft_id="d48")
    assert [(change.key, change.after) for change in phone.world.changes()] == [("d48", None)]


def test_a_world_with_mail_in_an_unknown_folder_is_refused(device):
    email = {"sender": SAM, "subject": "Hi", "at": "2031-03-01T09:00", "folder": "bills"}
    with pytest.raises(InputError, match="bills"):
        device("mail", data={"mail": {"emails": [email]}})


IDS = st.sampled_from(["e573", "e462", "email_16", "email_17"])
FOLDERS = st.sampled_from(["trash", "sent", "work", "drafts"])
CALLS = st.one_of(
    st.tuples(st.just("reply_to_email"), st.fixed_dictionaries({"email_id": IDS, "body": st.just("Yes")})),
    st.tuples(st.just("forward_email"), st.fixed_dictionaries({"email_id": IDS, "to": st.just([SAM])})),
    st.tuples(st.just("move_email"), st.fixed_dictionaries({"email_id": IDS, "folder": FOLDERS})),
    st.tuples(st.just("send_draft"), st.just({"draft_id": "d48"})),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(CALLS, max_size=10))
def test_every_email_ever_sent_stays_in_exactly_one_folder(device, calls):
    phone = device("mail")
    held = sum(folder["emails"] for folder in phone.list_mail_folders())
    for name, arguments in calls:
        held += phone.world.call(name, arguments).error is None and name != "move_email"
    assert sum(folder["emails"] for folder in phone.list_mail_folders()) == held
