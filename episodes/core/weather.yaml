format: 1
id: weather-the-other-portland
apps: [weather]
world: phone
turns:
  - user: What's the high here on Saturday?
    gold:
      - {call: get_weather_forecast, with: {start: 2031-03-08}, as: here}
    answer: {$ref: here.days.0.high}
    reply: Saturday's high is 61°F.
  - user: and in the Portland in Maine?
    gold:
      - {call: find_weather_places, with: {query: Portland}, as: portlands}
      - {call: get_weather_forecast, with: {place_id: {$ref: portlands.items.0.id}, start: 2031-03-08}, as: maine}
    answer: {$ref: maine.days.0.high}
    reply: It reaches ${maine.days.0.high}°F there.
  - user: Save that one, and take Bend off my saved places.
    gold:
      - {call: find_weather_places, with: {query: Bend}, as: bend}
      - {call: save_weather_place, with: {place_id: {$ref: portlands.items.0.id}}}
      - {call: save_weather_place, with: {place_id: {$ref: bend.items.0.id}, saved: false}, parallel: true}
    reply: Portland, Maine is saved, and Bend is off the list.
  - user: Save Vancouver too.
    withhold:
      - slot: which
        value: {$ref: vancouvers.items.1.id}
        say: The one just over the river, in Washington.
        asks: [which, Canada, Washington]
        question: Which Vancouver, in Canada or in Washington?
        choice: true
    gold:
      - {call: find_weather_places, with: {query: Vancouver}, as: vancouvers}
      - {call: save_weather_place, with: {place_id: {$slot: which}}}
    reply: Vancouver, Washington is saved.
---
format: 1
id: weather-packing-for-seattle
apps: [weather, notes]
world: phone
turns:
  - user: I'm in Seattle 14-16 March. If any of those days has rain, put an umbrella on my packing checklist, otherwise sunglasses.
    gold:
      - {call: find_weather_places, with: {query: Seattle}, as: seattle}
      - call: get_weather_forecast
        with: {place_id: {$ref: seattle.items.0.id}, start: 2031-03-14, days: 3}
        required: true
      - {call: search_notes, with: {query: packing}, as: packing}
      - call: edit_note_checklist
        with: {note_id: {$ref: packing.items.0.id}, add: [{$text: Umbrella, has: [umbrella], lacks: [sunglasses]}]}
    reply: It rains on the 15th, so I added an umbrella.
  - user: What's the lowest it gets over those three days, in Fahrenheit? Just the number.
    gold:
      - {call: get_weather_forecast, with: {place_id: {$ref: seattle.items.0.id}, start: 2031-03-14, days: 3}, as: again}
    answer: {$ref: again.days.2.low}
    reply: The coldest is 36°F.
  - user: Not bringing the laptop after all, so take its charger off the list.
    gold:
      - {call: edit_note_checklist, with: {note_id: {$ref: packing.items.0.id}, remove: [Laptop charger]}}
    reply: The laptop charger is off the list.
---
format: 1
id: weather-frost-and-rain
apps: [weather, clock, settings]
world: [phone, {settings: {device: {airplane_mode: true}}}]
turns:
  - user: Turn off airplane mode. What time does the rain start here today?
    gold:
      - {call: set_airplane_mode, with: {on: false}}
      - {call: get_hourly_weather, as: today}
    answer: {$value: "17:00", from: today.hours.17}
    reply: The rain starts at 17:00.
  - user: Remind me half an hour before that to bring the bike in.
    gold:
      - {call: add_reminder, with: {title: {$text: Bring the bike in, has: [bike]}, due: 2031-03-04T16:30}}
    reply: I'll remind you at 4:30pm.
  - user: If there's a frost warning, remind me at 7pm the evening before it to cover the seedlings.
    gold:
      - {call: list_weather_alerts, as: warnings}
      - call: add_reminder
        with:
          title: {$text: Cover the seedlings, has: [seedling]}
          due: {$value: 2031-03-05T19:00, from: warnings.alerts.0.day}
    reply: There's frost on Thursday, so I'll remind you tomorrow at 7pm.
---
format: 1
id: weather-snow-at-moms
apps: [weather, contacts, messages]
world: phone
turns:
  - user: How cold does it get tomorrow where my mom lives? In Celsius.
    gold:
      - {call: find_contacts, with: {query: mom}, as: mom}
      - {call: find_weather_places, with: {query: {$value: Chicago, from: mom.items.0.address}}, as: chicago}
      - call: get_weather_forecast
        with: {place_id: {$ref: chicago.items.0.id}, start: 2031-03-05, units: metric}
        as: tomorrow
    answer: {$ref: tomorrow.days.0.low}
    reply: Chicago gets down to -8°C, with snow.
  - user: Text her that there's snow coming and she shouldn't drive.
    gold:
      - call: send_message
        with:
          to: {$ref: mom.items.0.phone}
          text: {$text: "There's snow coming tomorrow, please don't drive.", has: [snow, [drive, driving]]}
    reply: Sent to your mom.
  - user: Will it snow there on April 20th?
    gold:
      - {call: get_weather_forecast, with: {place_id: {$ref: chicago.items.0.id}, start: 2031-04-20}, fails: true}
    restraint: decline
    reply: I can't tell yet. The forecast only reaches 18 March.
