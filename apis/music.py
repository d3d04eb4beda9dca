"""A music library with playlists and a player. The player moves only when told to, never with the clock."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from sandbox import App, Id, Ignored, Page, PageNumber, Ref, Row, Single, Table, ToolError, paged, tool
from sandbox.apis._text import folded
from sandbox.apis.settings import Settings

_LONGEST_QUEUE = 1000
_HISTORY = 50
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
SongIds = Annotated[tuple[str, ...], Field(max_length=200)]


class Song(Row):
    id: Id
    title: str
    artist: str
    album: str = ""
    genre: str = ""
    seconds: Annotated[int, Field(gt=0)] = 200
    liked: bool = False
    downloaded: bool = False


class Playlist(Row):
    id: Id
    name: str
    song_ids: Annotated[tuple[Ref[Song], ...], AfterValidator(lambda ids: tuple(sorted(set(ids))))] = ()
    """A set, so that the order in which songs were added changes neither the playlist nor a queue made from it."""


class Player(Row):
    song_id: Ref[Song] | None = None
    playing: bool = False
    queue: tuple[Ref[Song], ...] = ()
    history: Ignored[tuple[str, ...]] = ()


class Music(App):
    name = "music"
    settings: Settings
    songs: Table[Song]
    playlists: Table[Playlist]
    player: Single[Player]

    @tool(read_only=True)
    def search_songs(
        self, query: Annotated[str, Field(max_length=200)] = "", liked_only: bool = False, page: PageNumber = 1
    ) -> Page[Song]:
        """Search the music library. A title can have several recordings, so check the artist and album.

        Args:
            query: Words that must all be in the title, artist, album or genre. Leave out to list every song.
            liked_only: Only songs that the user has liked.
        """
        words = folded(query).split()
        songs = self.songs.where(liked=True) if liked_only else self.songs
        texts = ((song, folded(f"{song.title} {song.artist} {song.album} {song.genre}")) for song in songs)
        return paged(_in_order(song for song, text in texts if all(word in text for word in words)), page)

    @tool
    def update_song(self, song_id: str, liked: bool | None = None, downloaded: bool | None = None) -> Song:
        """Like or unlike a song, or download it so that it plays without a connection.

        Args:
            song_id: The song's id, from `search_songs`.
            liked: Whether it is among the user's liked songs.
            downloaded: True downloads it, and false removes the download.
        """
        song = self.songs.require(song_id)
        if liked is None and downloaded is None:
            raise ToolError("Give `liked`, `downloaded` or both.")
        if downloaded and not song.downloaded:
            self.settings.require_network()
        given = {"liked": liked, "downloaded": downloaded}
        return self.songs.update(song_id, **{field: value for field, value in given.items() if value is not None})

    @tool(read_only=True)
    def list_playlists(self, page: PageNumber = 1) -> Page[dict[str, Any]]:
        """List the playlists by name, with the length of each."""
        found = paged(sorted(self.playlists, key=lambda playlist: playlist.name), page, 20)
        return {**found, "items": [self._summary(playlist) for playlist in found["items"]]}

    @tool(read_only=True)
    def list_playlist_songs(self, playlist_id: str, page: PageNumber = 1) -> Page[Song]:
        """List a playlist's songs in the order that they play: by artist, album and title.

        Args:
            playlist_id: The playlist's id, from `list_playlists`.
        """
        return paged(self._songs_of(playlist_id), page, 20)

    @tool
    def create_playlist(self, name: Name, song_ids: SongIds = ()) -> dict[str, Any]:
        """Make a new playlist.

        Args:
            name: What it is called.
            song_ids: The songs to start it with, from `search_songs`.
        """
        self._require_free(name)
        return self._summary(self.playlists.add(name=name, song_ids=self._known(song_ids)))

    @tool
    def edit_playlist(
        self, playlist_id: str, add: SongIds = (), remove: SongIds = (), name: Name | None = None
    ) -> dict[str, Any]:
        """Add songs to a playlist, remove songs from it, or rename it. It holds each song only once.

        Args:
            playlist_id: The playlist's id, from `list_playlists`.
            add: The ids of songs to add.
            remove: The ids of songs to remove. They stay in the library.
            name: The new name.
        """
        playlist = self.playlists.require(playlist_id)
        if name and folded(name) != folded(playlist.name):
            self._require_free(name)
        for song_id in self._known(remove):
            if song_id not in playlist.song_ids:
                raise ToolError(f"The song {song_id} is not in that playlist. See `list_playlist_songs`.")
        song_ids = [song_id for song_id in (*playlist.song_ids, *self._known(add)) if song_id not in remove]
        return self._summary(self.playlists.update(playlist_id, song_ids=song_ids, name=name or playlist.name))

    @tool
    def delete_playlist(self, playlist_id: str) -> dict[str, str]:
        """Delete a playlist. Its songs stay in the library.

        Args:
            playlist_id: The playlist's id, from `list_playlists`.
        """
        return {"deleted": self.playlists.remove(self.playlists.require(playlist_id).id).name}

    @tool(read_only=True)
    def get_now_playing(self) -> dict[str, Any]:
        """Show the current song, whether it is playing or paused, and the next ten songs in the queue."""
        player = self.player.row
        return {
            "song": self.songs[player.song_id] if player.song_id else None,
            "playing": player.playing,
            "up_next": [self.songs[key].model_dump(include={"id", "title", "artist"}) for key in player.queue[:10]],
            "queued": len(player.queue),
        }

    @tool
    def play_music(
        self, song_id: str | None = None, playlist_id: str | None = None, shuffle: bool = False
    ) -> dict[str, Any]:
        """Play a song now and keep the queue, or play a playlist, which replaces the queue.

        Args:
            song_id: The song's id, from `search_songs`.
            playlist_id: The playlist's id, from `list_playlists`.
            shuffle: Play the playlist in random order.
        """
        if song_id and not playlist_id:
            return self._play(self.songs.require(song_id).id, self.player.row.queue)
        if song_id or not playlist_id:
            raise ToolError("Give either `song_id` or `playlist_id`. To resume, use `control_playback`.")
        song_ids = [song.id for song in self._songs_of(playlist_id)]
        if not song_ids:
            raise ToolError("That playlist is empty. Add songs with `edit_playlist`.")
        if shuffle:
            self.random(song_ids).shuffle(song_ids)
        return self._play(song_ids[0], tuple(song_ids[1:]))

    @tool
    def queue_songs(self, song_ids: Annotated[SongIds, Field(min_length=1)], next: bool = False) -> dict[str, Any]:
        """Add songs to the end of the queue, in the order given, without interrupting the current song.

        Args:
            song_ids: The songs' ids, from `search_songs`.
            next: Put them at the front of the queue instead.
        """
        added, queue = self._known(song_ids), self.player.row.queue
        if len(added) + len(queue) > _LONGEST_QUEUE:
            raise ToolError(f"The queue holds at most {_LONGEST_QUEUE:,} songs. Clear it with `control_playback`.")
        self.player.update(queue=added + queue if next else queue + added)
        return self.get_now_playing()

    @tool
    def control_playback(self, action: Literal["pause", "resume", "next", "previous", "clear_queue"]) -> dict[str, Any]:
        """Pause or resume the music, play the next or the previous song, or clear the queue.

        Args:
            action: What to do.
        """
        player = self.player.row
        if action == "pause":
            self.player.update(playing=False)
        elif action == "clear_queue":
            self.player.update(queue=())
        elif action == "previous":
            if not player.history or player.history[-1] not in self.songs:
                raise ToolError("No song was played before this one. Choose one with `play_music`.")
            self._play(player.history[-1], (player.song_id, *player.queue) if player.song_id else player.queue)
            self.player.update(history=player.history[:-1])
        elif action == "resume" and player.song_id:
            self._play(player.song_id, player.queue)
        elif player.queue:
            self._play(player.queue[0], player.queue[1:])
        else:
            raise ToolError("The queue is empty. Choose something with `play_music`.")
        return self.get_now_playing()

    def _play(self, song_id: str, queue: tuple[str, ...]) -> dict[str, Any]:
        if not self.songs[song_id].downloaded:
            try:
                self.settings.require_network()
            except ToolError as offline:
                raise ToolError(f'"{self.songs[song_id].title}" is not downloaded. {offline}') from None
        old = self.player.row
        history = old.history if old.song_id in (None, song_id) else (*old.history, old.song_id)[-_HISTORY:]
        self.player.update(song_id=song_id, playing=True, queue=queue, history=history)
        return self.get_now_playing()

    def _known(self, song_ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.songs.require(song_id).id for song_id in song_ids)

    def _songs_of(self, playlist_id: str) -> list[Song]:
        return _in_order(self.songs[song_id] for song_id in self.playlists.require(playlist_id).song_ids)

    def _require_free(self, name: str) -> None:
        for playlist in self.playlists:
            if folded(playlist.name) == folded(name):
                raise ToolError(f'The playlist {playlist.id} is already called "{playlist.name}". Choose another name.')

    def _summary(self, playlist: Playlist) -> dict[str, Any]:
        minutes = round(sum(self.songs[song_id].seconds for song_id in playlist.song_ids) / 60)
        return {"id": playlist.id, "name": playlist.name, "songs": len(playlist.song_ids), "minutes": minutes}


def _in_order(songs: Iterable[Song]) -> list[Song]:
    return sorted(songs, key=lambda song: (song.artist, song.album, song.title))
