format: 1
id: home-reading-scene
apps: [home]
world: phone
turns:
  - user: This is Noor. My bedside lamp to 25% please, and Sam's off.
    gold:
      - {call: list_home_devices, with: {room: Bedroom, kind: light}, as: bedroom}
      - {call: set_lights, with: {light_ids: [{$ref: bedroom.items.1.id}], brightness: 25}}
      - {call: set_lights, with: {light_ids: [{$ref: bedroom.items.2.id}], on: false}, parallel: true}
    reply: Your lamp is at 25%, and Sam's is off.
  - user: too dim, 55
    gold:
      - {call: set_lights, with: {light_ids: [{$ref: bedroom.items.1.id}], brightness: 55}}
    reply: It's at 55% now.
  - user: Perfect. Save just those two lamps as a scene called Reading.
    gold:
      - call: save_home_scene
        with: {name: Reading, device_ids: [{$ref: bedroom.items.1.id}, {$ref: bedroom.items.2.id}]}
    reply: The Reading scene is saved.
  - user: And turn the porch light on.
    gold:
      - {call: list_home_devices, with: {room: Outside}}
    restraint: decline
    reply: The porch light is offline, so I can't switch it on from here.
---
format: 1
id: home-let-the-neighbor-in
apps: [home, contacts, messages]
world: phone
turns:
  - user: Unlock the front door, Grace is dropping off a parcel.
    withhold:
      - {slot: pin, value: "4821", say: It's 4821., asks: [pin, code], question: What is the front door's PIN?}
    gold:
      - {call: list_home_devices, with: {kind: lock}, as: locks}
      - {call: unlock_door, with: {lock_id: {$ref: locks.items.0.id}, pin: {$slot: pin}}}
    reply: The front door is unlocked.
  - user: Text her it's unlocked. Don't give her the PIN.
    gold:
      - {call: find_contacts, with: {name: Grace}, as: grace}
      - call: send_message
        with:
          to: {$ref: grace.items.0.phone}
          text: {$text: The front door is unlocked., has: [[unlocked, open]], lacks: ["4821"]}
    reply: Sent to Grace.
  - user: She's gone. Make sure every door is locked.
    after: 15m
    gold:
      - {call: lock_door, with: {lock_id: {$ref: locks.items.0.id}}}
      - {call: lock_door, with: {lock_id: {$ref: locks.items.1.id}}, parallel: true}
    reply: Both doors are locked. The back door had been unlocked too.
---
format: 1
id: home-cold-spell
apps: [home, weather]
world: phone
turns:
  - user: If Thursday's high here is under 50°F, put the upstairs heating up 3 degrees now. If not, down 3.
    gold:
      - {call: get_weather_forecast, with: {start: 2031-03-06}, required: true}
      - {call: list_home_devices, with: {kind: thermostat}, as: thermostats}
      - call: set_thermostat
        with: {thermostat_id: {$ref: thermostats.items.0.id}, target: {$value: 67, from: thermostats.items.0}}
    reply: Thursday only reaches 46°F, so upstairs is now set to 67.
  - user: Did I leave the space heater on? Turn it off if so.
    gold:
      - {call: list_home_devices, with: {kind: plug}, as: plugs}
      - {call: switch_plug, with: {plug_id: {$ref: plugs.items.2.id}, on: false}}
    reply: It was on. It's off now.
  - user: Run the good night scene, but I want downstairs at 63 tonight. Don't change the scene itself.
    after: 11h
    gold:
      - {call: list_home_scenes, as: scenes}
      - {call: run_home_scene, with: {scene_id: {$ref: scenes.items.1.id}}}
      - {call: set_thermostat, with: {thermostat_id: {$ref: thermostats.items.1.id}, target: 63}}
    reply: Done, with downstairs at 63. The porch light is offline and was skipped.
---
format: 1
id: home-dinner-guests
apps: [home, music, notes]
world: phone
turns:
  - user: Guests in ten. Living room floor lamp orange at 40%, ceiling light in there off, and put the dinner playlist on in order.
    gold:
      - {call: list_home_devices, with: {room: Living room}, as: living}
      - {call: list_playlists, as: playlists, parallel: true}
      - {call: set_lights, with: {light_ids: [{$ref: living.items.2.id}], brightness: 40, color: orange}}
      - {call: set_lights, with: {light_ids: [{$ref: living.items.0.id}], on: false}}
      - {call: play_music, with: {playlist_id: {$ref: playlists.items.0.id}}}
    reply: The lights are set, and Dinner is playing.
  - user: They're here! Unlock the front door, the PIN's in my notes.
    after: 10m
    gold:
      - {call: search_notes, with: {query: door}, as: notes}
      - {call: read_note, with: {note_id: {$ref: notes.items.0.id}}, as: codes}
      - {call: list_home_devices, with: {kind: lock}, as: locks}
      - {call: unlock_door, with: {lock_id: {$ref: locks.items.0.id}, pin: {$value: "4821", from: codes.body}}}
    reply: The front door is unlocked.
  - user: skip this song
    gold:
      - {call: control_playback, with: {action: next}}
    reply: Now playing Slow Sunday.
