format: 1
id: maps-late-pharmacy
apps: [maps]
world: phone
turns:
  - user: Which pharmacy closest to home is still open at 9:30 tonight?
    gold:
      - {call: search_places, with: {query: pharmacy, near: home, open_at: 2031-03-04T21:30}, as: late}
    answer: {$ref: late.items.0.name}
    reply: Night Owl Drugs, which never closes.
  - user: Hm, I'll go now instead. Start walking directions to the pharmacy nearest to me.
    gold:
      - {call: search_places, with: {query: pharmacy}, as: near}
      - {call: start_navigation, with: {destination: {$ref: near.items.0.id}, mode: walk}}
    reply: Guiding you on foot to Marigold Pharmacy on Furnace Street.
  - user: save that one as "pharmacy"
    gold:
      - {call: save_place, with: {place: {$ref: near.items.0.id}, label: pharmacy}}
    reply: Saved.
  - user: I'm there, you can stop the directions
    gold:
      - {call: stop_navigation}
    reply: Navigation is off.
---
format: 1
id: maps-new-gym
apps: [maps]
world: phone
turns:
  - user: I switched gyms. Point my saved gym at the climbing place.
    gold:
      - {call: search_places, with: {query: climbing}, as: found}
      - {call: save_place, with: {place: {$ref: found.items.0.id}, label: gym}}
    reply: Your gym is now Ironwood Climbing.
  - user: How many minutes by bike from home?
    gold:
      - {call: get_route, with: {origin: home, destination: gym, mode: bike}, as: route}
    answer: {$ref: route.minutes}
    reply: About 12 minutes.
  - user: Also take Wrenfield Hall off my saved places, I know the way by now.
    gold:
      - {call: list_saved_places, as: saved}
      - {call: remove_saved_place, with: {label: {$ref: saved.items.3.label}}}
    reply: I removed it.
---
format: 1
id: maps-samirs-new-flat
apps: [maps, messages, contacts]
world: phone
turns:
  - user: Samir texted me his new address. Save it in maps as "samir".
    gold:
      - {call: find_contacts, with: {name: Samir}, as: samir}
      - {call: read_conversation, with: {phone: {$ref: samir.items.0.phone}}, as: texts}
      - {call: save_place, with: {place: {$value: 27 Ballast Street, from: texts.items.*.text}, label: samir}}
    reply: I saved 27 Ballast Street, Seattle.
  - user: how many minutes' walk is it from Harbor Station?
    gold:
      - {call: get_route, with: {origin: Harbor Station, destination: samir, mode: walk}, as: walk}
    answer: {$ref: walk.minutes}
    reply: About 18 minutes.
  - user: Text him that I'll walk over from the station, and how many minutes it takes.
    gold:
      - call: send_message
        with:
          to: {$ref: samir.items.0.phone}
          text: {$text: "I'll walk over from the station, it takes ${walk.minutes} minutes.",
                 has: [[walk, walking, foot], {$ref: walk.minutes}]}
    reply: Sent.
