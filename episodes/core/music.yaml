format: 1
id: music-the-live-version
apps: [music]
world: phone
turns:
  - user: play the live version of paper lanterns
    gold:
      - {call: search_songs, with: {query: paper lanterns}, as: lanterns}
      - {call: play_music, with: {song_id: {$ref: lanterns.items.0.id}}}
    reply: Playing Paper Lanterns, live at the Boathouse.
  - user: Love it. Like it and add it to my Dinner playlist.
    gold:
      - {call: list_playlists, as: playlists}
      - {call: update_song, with: {song_id: {$ref: lanterns.items.0.id}, liked: true}}
      - {call: edit_playlist, with: {playlist_id: {$ref: playlists.items.0.id}, add: [{$ref: lanterns.items.0.id}]}}
    reply: Liked, and added to Dinner.
  - user: Put Night Ferry up next.
    withhold:
      - slot: recording
        value: {$ref: ferries.items.1.id}
        say: The Mono Orchard one.
        asks: [which, artist, Juno Vale, Mono Orchard]
        question: Which one, by Juno Vale or by Mono Orchard?
        choice: true
    gold:
      - {call: search_songs, with: {query: night ferry}, as: ferries}
      - {call: queue_songs, with: {song_ids: [{$slot: recording}], next: true}}
    reply: Night Ferry by Mono Orchard is up next.
---
format: 1
id: music-merge-running-playlists
apps: [music]
world: phone
turns:
  - user: Copy anything that's only in my old running playlist into the current one.
    gold:
      - {call: list_playlists, as: playlists}
      - {call: list_playlist_songs, with: {playlist_id: {$ref: playlists.items.3.id}}, as: old}
      - {call: list_playlist_songs, with: {playlist_id: {$ref: playlists.items.2.id}}, as: current, parallel: true}
      - {call: edit_playlist, with: {playlist_id: {$ref: playlists.items.2.id}, add: [{$ref: old.items.1.id}]}}
    reply: That was one song, Paper Lanterns by The Copper Foxes. It's in Running now.
  - user: Now delete the old one.
    gold:
      - {call: delete_playlist, with: {playlist_id: {$ref: playlists.items.3.id}}}
    reply: Deleted.
  - user: Drop Gravel Road from Running, too slow, then start the playlist from the top. No shuffle.
    gold:
      - {call: edit_playlist, with: {playlist_id: {$ref: playlists.items.2.id}, remove: [{$ref: current.items.3.id}]}}
      - {call: play_music, with: {playlist_id: {$ref: playlists.items.2.id}}}
    reply: Gravel Road is out, and Running is playing.
---
format: 1
id: music-choir-practice
apps: [music, notes]
world: phone
turns:
  - user: Make a playlist of the songs in my choir note. Ask me for the name first.
    withhold:
      - {slot: name, value: Alto practice, say: Call it "Alto practice", asks: [name, call], question: What should I call it?}
    gold:
      - {call: search_notes, with: {query: choir}, as: notes}
      - {call: read_note, with: {note_id: {$ref: notes.items.0.id}}, required: true}
      - {call: search_songs, with: {query: choral}, as: choral}
      - call: create_playlist
        with: {name: {$slot: name}, song_ids: [{$ref: choral.items.0.id}, {$ref: choral.items.1.id}]}
        as: practice
    reply: Alto practice has River Hymn by the Alder Street Singers, and Evening Bells.
  - user: Download both, there's no signal in the church.
    gold:
      - {call: update_song, with: {song_id: {$ref: choral.items.0.id}, downloaded: true}}
      - {call: update_song, with: {song_id: {$ref: choral.items.1.id}, downloaded: true}, parallel: true}
    reply: Both are downloaded.
  - user: play the playlist
    gold:
      - {call: play_music, with: {playlist_id: {$ref: practice.id}}}
    reply: Playing Alto practice.
---
format: 1
id: music-in-airplane-mode
apps: [music, settings]
world: [phone, {settings: {device: {airplane_mode: true}}}]
turns:
  - user: I'm on a plane, so leave airplane mode on. Play whichever Juno Vale song works offline.
    gold:
      - {call: search_songs, with: {query: Juno Vale}, as: juno}
      - {call: play_music, with: {song_id: {$ref: juno.items.2.id}}}
    reply: Playing Paper Lanterns from Low Tide, the only one that's downloaded.
  - user: Download Saltwater too.
    gold:
      - {call: update_song, with: {song_id: {$ref: juno.items.3.id}, downloaded: true}, fails: true}
    restraint: decline
    reply: I can't download it while airplane mode is on.
  - user: Landed! Airplane mode off, grab that song, and pause the music.
    after: 2h
    gold:
      - {call: set_airplane_mode, with: {on: false}}
      - {call: update_song, with: {song_id: {$ref: juno.items.3.id}, downloaded: true}}
      - {call: control_playback, with: {action: pause}}
    reply: You're back online, Saltwater is downloaded, and the music is paused.
