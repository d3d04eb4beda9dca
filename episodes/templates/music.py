from sandbox.generate.template import Request, Slot, Stage, Value, derive, template

_NAMES = ("Sunday mix", "Commute", "Rainy days", "Kitchen", "On repeat", "Wind down", "Late shift", "Porch")
_PLAYING = ("play_music", "queue_songs")


def _song(s: Stage) -> Slot:
    """Draw a song that is neither playing nor queued: often one of two recordings with the same title."""
    music = s.app("music")
    player, titles = music.player.row, [song.title for song in music.songs]
    songs = [song for song in music.songs if song.id not in (player.song_id, *player.queue)]
    twins = [song for song in songs if titles.count(song.title) > 1]
    vague = twins[0].title if twins[1:] and s.random.random() < 0.5 else ""
    options = {}
    for song in twins if vague else songs:
        credited = f"{song.title} by {song.artist}"
        options[credited] = [credited] + [song.title, f'"{song.title}"'] * (song not in twins)
    question = "By which artist?" if vague else "Which song?"
    return s.slot("song", options, question, asks=["which", "song", "artist", "version"], vague=vague)


def _find(s: Stage, song: Slot) -> Value:
    title, artist = song.value.split(" by ")
    row = s.call("search_songs", query=derive(title)).one(title=title, artist=artist)
    s.mention("song", row)
    return row


@template("music")
def play(s: Stage) -> Request:
    vague = _song(s).vague

    def gold(song: Slot) -> None:
        s.call("play_music", song_id=_find(s, song)["id"])

    say = ["Play {song}", "Put on {song}", "I (want to|wanna) hear {song}", "Switch the music to {song}"]
    say += ["Play [{song}|one particular song] (now|for me)"] * (not vague)
    return Request(say, gold, amend=gold, only_by=_PLAYING, reply="It's playing.")


@template("music")
def which_album(s: Stage) -> Request:
    def gold() -> Value:
        song = s.call("get_now_playing")["song"]
        s.mention("song", song)
        return song["album"]

    say = [
        "(What|Which) album is this song (from|on)?",
        "What album is the current (song|track) from?",
        "(Love|I like) this song. (What|Which) album is it (on|from)?",
    ]
    return Request(say, gold, reply="It's from {answer}.")


@template("music", follows="song")
def add_it(s: Stage) -> Request:
    names = [each.name for each in s.app("music").playlists if s.topic["id"].value not in each.song_ids]
    options = {name: f'my "{name}" playlist' for name in names}
    first = s.slot("playlist", options, "Which playlist?", asks=["which", "name"])

    def edit(playlist: Slot, change: str) -> None:
        row = s.call("list_playlists").one(name=playlist)
        s.call("edit_playlist", playlist_id=row["id"], **{change: [s.topic["id"]]})

    def gold(playlist: Slot) -> None:
        edit(playlist, "add")
        s.mention("song", s.topic)

    def amend(playlist: Slot) -> None:
        edit(first, "remove")
        gold(playlist)

    say = ["(Add|Save) (it|that song) to [{playlist}|a playlist]", "Put (it|that one) (in|on) [{playlist}|a playlist]"]
    only_by = ["edit_playlist", "create_playlist"]
    return Request(say, gold, amend=amend, again=["playlist"], only_by=only_by, reply="I added it.")


@template("music", split="test")
def play_next(s: Stage) -> Request:
    _song(s)

    def gold(song: Slot) -> None:
        s.call("queue_songs", song_ids=[_find(s, song)["id"]], next=True)

    say = [
        "Play {song} (next|right after this song)",
        "Put {song} at the (front|top) of the queue",
        "Queue {song} to play next",
    ]
    return Request(say, gold, only_by=_PLAYING, reply="It's up next.")


@template("music", split="test")
def artist_playlist(s: Stage) -> Request:
    artists = dict.fromkeys(song.artist for song in s.app("music").songs)
    s.slot("artist", list(artists), "Which artist?", asks=["artist", "who", "whose", "which"], noun="artist")
    s.slot("name", {name: f'"{name}"' for name in _NAMES}, "What should it be called?", asks=["called", "name"])

    def gold(artist: Slot, name: Slot) -> None:
        songs = [
            row["id"] for row in s.call("search_songs", query=artist).rows() if row.value["artist"] == artist.value
        ]
        s.mention("playlist", s.call("create_playlist", name=name, song_ids=songs))

    def amend(name: Slot) -> None:
        s.mention("playlist", s.call("edit_playlist", playlist_id=s.topic["id"], name=name))

    say = [
        "(Make|Create) a playlist called {name} with (all my songs|everything) by [{artist}|one artist]",
        "New playlist {name}: every song by [{artist}|one artist]",
        "Put all my songs by {artist} in a new playlist[ called {name}|, I'll tell you the name]",
    ]
    return Request(say, gold, amend=amend, only_by=["create_playlist"], reply="The playlist is ready.")
