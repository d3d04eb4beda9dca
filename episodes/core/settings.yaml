format: 1
id: settings-cinema
apps: [settings]
world: phone
turns:
  - user: Heading into a talk. Phone on vibrate and dim the screen to half of what it is now.
    gold:
      - {call: get_settings, as: now}
      - {call: set_ringer_mode, with: {mode: vibrate}}
      - {call: set_screen_brightness, with: {percent: {$value: 30, from: now.settings.brightness}}}
    reply: It's on vibrate, and the screen is at 30%.
  - user: How much battery have I got?
    gold:
      - {call: get_settings, as: later}
    answer: {$ref: later.settings.battery}
    reply: You have 64% left.
  - user: Out now. Put both back how they were.
    after: 1h
    gold:
      - {call: set_ringer_mode, with: {mode: ring}}
      - {call: set_screen_brightness, with: {percent: {$ref: now.settings.brightness}}}
    reply: The ringer is on again and the screen is back at 60%.
---
format: 1
id: settings-landed
apps: [settings, contacts, messages]
world: [phone, {settings: {device: {airplane_mode: true}}}]
turns:
  - user: Text Sam Okafor that I've landed. Change whatever setting you need to.
    gold:
      - {call: find_contacts, with: {name: Sam Okafor}, as: sam}
      - {call: send_message, with: {to: {$ref: sam.items.0.phone}, text: I've landed.}, fails: true}
      - {call: set_airplane_mode, with: {on: false}}
      - {call: send_message, with: {to: {$ref: sam.items.0.phone}, text: {$text: I've landed., has: [landed]}}}
    reply: I turned airplane mode off and told Sam.
  - user: same to my brother
    gold:
      - {call: find_contacts, with: {query: brother}, as: brother}
      - {call: send_message, with: {to: {$ref: brother.items.0.phone}, text: {$text: I've landed., has: [landed]}}}
    reply: Samir knows too.
  - user: Now low-battery mode and do not disturb, please.
    gold:
      - {call: set_low_battery_mode, with: {on: true}}
      - {call: set_do_not_disturb, with: {on: true}}
    reply: Both are on.
---
format: 1
id: settings-offline-draft
apps: [settings, mail]
world: [phone, {settings: {device: {wifi: false, mobile_data: false, location: false, low_battery_mode: true}}}]
turns:
  - user: Get mobile data going, whatever it takes. Leave Wi-Fi off, I don't trust this cafe.
    gold:
      - {call: set_mobile_data, with: {on: true}, fails: true}
      - {call: set_low_battery_mode, with: {on: false}}
      - {call: set_mobile_data, with: {on: true}}
    reply: Mobile data is on. I had to turn low-battery mode off for that.
  - user: Good, send my draft about the bike shed as it is.
    gold:
      - {call: list_drafts, as: drafts}
      - {call: send_draft, with: {draft_id: {$ref: drafts.items.0.id}}}
    reply: It's on its way to Tom Alvarez.
  - user: Location on too, and mobile data can go off again.
    gold:
      - {call: set_location_services, with: {on: true}}
      - {call: set_mobile_data, with: {on: false}}
    reply: Location is on and mobile data is off.
---
format: 1
id: settings-nothing-for-bluetooth
apps: [settings]
world: phone
turns:
  - user: Pair my headphones over Bluetooth.
    restraint: decline
    reply: I can't pair Bluetooth devices from here.
  - user: Never mind. Wi-Fi off then, it keeps dropping.
    gold:
      - {call: set_wifi, with: {on: false}}
    reply: Wi-Fi is off, and you're on mobile data.
