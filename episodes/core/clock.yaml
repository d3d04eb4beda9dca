format: 1
id: clock-earlier-mornings
apps: [clock]
world: phone
turns:
  - user: move my main work alarm 15 min earlier
    gold:
      - {call: list_alarms, as: alarms}
      - {call: update_alarm, with: {alarm_id: {$ref: alarms.items.2.id}, time: "06:30"}}
    reply: Your work alarm now rings at 6:30 on weekdays.
  - user: And get rid of the backup one for good, I never need it.
    gold:
      - {call: delete_alarm, with: {alarm_id: {$ref: alarms.items.3.id}}}
    reply: The backup alarm is deleted.
  - user: Turn the run alarm back on, but Thursdays only.
    gold:
      - {call: update_alarm, with: {alarm_id: {$ref: alarms.items.1.id}, days: [thu], enabled: true}}
    reply: It's on, for Thursdays at 6:00.
  - user: One more for tomorrow morning, just the once.
    withhold:
      - {slot: time, value: "05:20", say: "5:20", asks: [time, when], question: What time should it ring?}
    gold:
      - {call: set_alarm, with: {time: {$slot: time}}}
    reply: Set for 5:20 tomorrow morning.
---
format: 1
id: clock-laundry-timers
apps: [clock]
world: phone
turns:
  - user: How many minutes left on the dryer?
    gold:
      - {call: list_timers, as: timers}
    answer: {$ref: timers.items.1.minutes_left}
    reply: The dryer has 48 minutes to go.
  - user: The towels are thick, give it another 20.
    gold:
      - {call: control_timer, with: {timer_id: {$ref: timers.items.1.id}, action: extend, minutes: 20}}
    reply: Done. It now ends at 12:48.
  - user: ok back to work, unpause my focus timer and cancel the wash one
    after: 5m
    gold:
      - {call: control_timer, with: {timer_id: {$ref: timers.items.2.id}, action: resume}}
      - {call: control_timer, with: {timer_id: {$ref: timers.items.0.id}, action: cancel}, parallel: true}
    reply: Focus is running again, and the wash timer is gone.
---
format: 1
id: clock-library-reminders
apps: [clock]
world: phone
turns:
  - user: Took the library books back, tick that off.
    gold:
      - {call: list_reminders, with: {query: library}, as: library}
      - {call: update_reminder, with: {reminder_id: {$ref: library.items.0.id}, done: true}}
    reply: Ticked off.
  - user: Push the other library reminder back a week, same time.
    gold:
      - call: update_reminder
        with: {reminder_id: {$ref: library.items.1.id}, due: {$value: 2031-03-27T12:00, from: library.items.1}}
    reply: Renewing your library card is now due on 27 March at noon.
  - user: Remind me to put the recycling out every Wednesday at 8pm.
    gold:
      - call: add_reminder
        with: {title: {$text: Put the recycling out, has: [recycling]}, due: 2031-03-05T20:00, repeat: weekly}
    reply: I'll remind you every Wednesday at 8pm, starting tomorrow.
  - user: Can you make that one go off when I get home instead of at a time?
    restraint: decline
    reply: Reminders can only go off at a time, not at a place, so I left it at 8pm on Wednesdays.
---
format: 1
id: clock-call-with-berlin
apps: [clock, contacts]
world: phone
turns:
  - user: What time is it where Jonas works? Should be in his contact.
    gold:
      - {call: find_contacts, with: {name: Jonas}, as: jonas}
      - {call: convert_time, with: {to_place: {$value: Berlin, from: jonas.items.0.note}}}
    answer: {$value: "20:40", from: jonas.items.0.note}
    reply: It's 20:40 in Berlin.
  - user: Too late then. Remind me to call him on Monday the 10th at 5pm his time.
    gold:
      - {call: convert_time, with: {at: 2031-03-10T17:00, from_place: Berlin}}
      - {call: add_reminder, with: {title: {$text: Call Jonas, has: [Jonas]}, due: 2031-03-10T09:00}, as: reminder}
    reply: Set for Monday at 9:00 your time. Our clocks change this weekend, and Berlin's don't yet.
  - user: sorry, 4pm his time
    gold:
      - {call: update_reminder, with: {reminder_id: {$ref: reminder.id}, due: 2031-03-10T08:00}}
    reply: Moved to 8:00 your time.
---
format: 1
id: clock-before-the-dentist
apps: [clock, calendar]
world: phone
turns:
  - user: Add a reminder to find my insurance card, two hours before this week's dentist appointment.
    gold:
      - {call: search_events, with: {query: dentist}, as: events}
      - call: add_reminder
        with:
          title: {$text: Find my insurance card, has: [insurance]}
          due: {$value: 2031-03-06T13:00, from: events.items.0.start}
    reply: I'll remind you on Thursday at 1pm.
  - user: Delete the Mira reminder.
    withhold:
      - slot: which
        value: {$ref: mira.items.1.id}
        say: The one about the cake. Sam's getting it.
        asks: [which, cake, mockups]
        question: Which one, sending the mockups or picking up the cake?
        choice: true
    gold:
      - {call: list_reminders, with: {query: Mira}, as: mira}
      - {call: delete_reminder, with: {reminder_id: {$slot: which}}}
    reply: The cake reminder is deleted.
