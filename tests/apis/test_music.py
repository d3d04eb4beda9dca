import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture
def phone(device):
    return device("music", "settings")


def ids(page):
    return [item["id"] for item in page["items"]]


def lineup(player):
    return [song["id"] for song in (player["song"], *player["up_next"])]


def test_search_tells_recordings_apart_by_artist_and_album(phone):
    assert ids(phone.search_songs(query="paper lanterns")) == ["sg78", "sg41", "sg23"]
    assert ids(phone.search_songs(query="lanterns juno live")) == ["sg78"]
    phone.update_song(song_id="sg23", liked=True)
    assert ids(phone.search_songs(query="lanterns", liked_only=True)) == ["sg41", "sg23"]


def test_only_downloaded_songs_play_offline(phone):
    phone.update_song(song_id="sg56", downloaded=True)
    phone.set_airplane_mode(on=True)
    assert phone.play_music(song_id="sg56")["playing"]
    assert "not downloaded" in phone.refused("control_playback", action="next")
    assert "airplane" in phone.refused("update_song", song_id="sg92", downloaded=True)


def test_the_order_of_adding_songs_to_a_playlist_leaves_no_trace(phone):
    twin = phone.fork()
    phone.create_playlist(name="Mix", song_ids=["sg92", "sg41", "sg92"])
    playlist = twin.create_playlist(name="Mix", song_ids=["sg41"])["id"]
    assert twin.edit_playlist(playlist_id=playlist, add=["sg92"])["minutes"] == 7
    assert phone.world.changes() == twin.world.changes()


def test_playlist_names_differ_and_only_its_own_songs_can_be_removed(phone):
    assert "pl86" in phone.refused("create_playlist", name="focus")
    assert "pl86" in phone.refused("edit_playlist", playlist_id="pl33", name="Focus")
    assert "not in" in phone.refused("edit_playlist", playlist_id="pl33", remove=["sg41"])
    phone.edit_playlist(playlist_id="pl33", remove=["sg19"], name="Supper")
    assert ids(phone.list_playlist_songs(playlist_id="pl33")) == ["sg63", "sg56"]


def test_deleting_a_playlist_keeps_its_songs(phone):
    phone.delete_playlist(playlist_id="pl18")
    assert ids(phone.list_playlists()) == ["pl33", "pl86", "pl52"]
    assert phone.search_songs()["total"] == 16


def test_a_song_keeps_the_queue_and_a_playlist_replaces_it(phone):
    assert lineup(phone.play_music(song_id="sg41")) == ["sg41", "sg46", "sg19"]
    in_order = lineup(phone.play_music(playlist_id="pl52"))
    assert in_order == ids(phone.list_playlist_songs(playlist_id="pl52"))
    shuffled = lineup(phone.play_music(playlist_id="pl52", shuffle=True))
    assert sorted(shuffled) == sorted(in_order)
    assert shuffled == lineup(phone.play_music(playlist_id="pl52", shuffle=True)) != in_order
    assert "either" in phone.refused("play_music")


def test_songs_are_queued_last_or_next(phone):
    phone.queue_songs(song_ids=["sg41"])
    assert lineup(phone.queue_songs(song_ids=["sg92", "sg56"], next=True)) == [
        *("sg84", "sg92", "sg56", "sg46", "sg19", "sg41")
    ]
    phone.control_playback(action="clear_queue")
    assert "empty" in phone.refused("control_playback", action="next")


def test_pausing_keeps_the_song(phone):
    assert not phone.control_playback(action="pause")["playing"]
    assert phone.control_playback(action="resume")["song"]["id"] == "sg84"
    assert phone.world.changes() == []


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["pause", "resume", "next", "previous"]), max_size=12))
def test_skipping_back_and_forth_loses_no_song(device, actions):
    phone = device("music")
    songs, at = lineup(phone.get_now_playing()), 0
    for action in actions:
        wanted = at + {"next": 1, "previous": -1}.get(action, 0)
        refused = phone.world.call("control_playback", {"action": action}).error
        assert bool(refused) != (0 <= wanted < len(songs))
        at = at if refused else wanted
        assert lineup(phone.get_now_playing()) == songs[at:]
