format: 1
id: calendar-call-with-berlin
apps: [calendar, mail]
world: phone
turns:
  - user: Jonas emailed a time to go over the usability results. He's in Berlin. Book it and invite him.
    gold:
      - {call: search_emails, with: {sender: Jonas}, as: found}
      - {call: read_email, with: {email_id: {$ref: found.items.0.id}}, as: opened}
      - call: create_event
        with:
          title: {$text: Usability results with Jonas, has: [[usability, Jonas]]}
          start: {$value: 2031-03-13T17:00, from: opened.email.body}
          end: 2031-03-13T17:45
          timezone: Europe/Berlin
          attendees: [{$ref: found.items.0.sender}]
        as: call
    reply: It's booked for Thursday 13 March, 9:00 to 9:45 your time. That overlaps the standup.
  - user: Cut it to half an hour so I make the standup.
    gold:
      - {call: update_event, with: {event_id: {$ref: call.id}, end: 2031-03-13T09:30}}
    reply: It now ends at 9:30.
  - user: Reply to his email that I can only do 30 minutes.
    gold:
      - {call: reply_to_email, with: {email_id: {$ref: found.items.0.id}, body: {$text: I can only do 30 minutes., has: [[30, thirty, half]]}}}
    reply: I told Jonas.
---
format: 1
id: calendar-one-rehearsal
apps: [calendar]
world: phone
turns:
  - user: Next week's choir is on the Wednesday instead, same time. Only that week.
    gold:
      - {call: search_events, with: {query: choir}, as: choir}
      - call: update_event
        with: {event_id: {$ref: choir.items.0.id}, occurrence: 2031-03-11, start: {$value: 2031-03-12T18:30, from: choir.items.0.start}}
    reply: That rehearsal is now on Wednesday 12 March at 18:30.
  - user: And there's none on the 25th.
    gold:
      - {call: delete_event, with: {event_id: {$ref: choir.items.0.id}, occurrence: 2031-03-25}}
    reply: The rehearsal on 25 March is cancelled.
  - user: I'm quitting yoga too. This week's is my last, drop the ones after it.
    gold:
      - {call: search_events, with: {query: yoga}, as: yoga}
      - {call: delete_event, with: {event_id: {$ref: yoga.items.0.id}, occurrence: 2031-03-13, and_following: true}}
    reply: Yoga now ends on 6 March.
---
format: 1
id: calendar-an-hour-for-three
apps: [calendar, contacts]
world: phone
turns:
  - user: Book "Icon handoff" with Priya and my manager, in the first hour we're all free tomorrow or Thursday, 9 to 5.
    gold:
      - {call: find_contacts, with: {query: Larkspur}, as: team}
      - call: find_free_time
        with: {first_day: 2031-03-05, last_day: 2031-03-06, minutes: 60, attendees: [{$ref: team.items.1.email}, {$ref: team.items.2.email}]}
        as: free
      - call: create_event
        with: {title: Icon handoff, start: {$ref: free.items.0.start}, attendees: [{$ref: team.items.1.email}, {$ref: team.items.2.email}]}
        as: handoff
    reply: It's on Thursday from 11 to 12.
  - user: Have it in the same room as next week's design review.
    gold:
      - {call: list_events, with: {first_day: 2031-03-12}, as: day}
      - {call: update_event, with: {event_id: {$ref: handoff.id}, location: {$text: Room Osprey, has: [Osprey], lacks: [Heron]}}}
    reply: It's in Room Osprey.
  - user: Swap my manager for Jonas.
    gold:
      - {call: update_event, with: {event_id: {$ref: handoff.id}, invite: [{$ref: team.items.0.email}], uninvite: [{$ref: team.items.1.email}]}}
    reply: Jonas is invited and Mira Chen is off the list.
---
format: 1
id: calendar-invitations
apps: [calendar, messages, contacts]
world: phone
turns:
  - user: Priya invited me to two icon things this week. Accept whichever I'm free for and decline the other.
    gold:
      - {call: list_events, with: {first_day: 2031-03-06, last_day: 2031-03-07}, as: days}
      - {call: respond_to_event, with: {event_id: {$ref: days.items.1.id}, response: declined}}
      - {call: respond_to_event, with: {event_id: {$ref: days.items.5.id}, response: accepted}}
    reply: I accepted Friday's critique and declined Thursday's workshop, which overlaps the dentist.
  - user: Text her what the clash is.
    gold:
      - {call: find_contacts, with: {name: Priya}, as: priya}
      - call: send_message
        with: {to: {$ref: priya.items.0.phone}, text: {$text: "Sorry, I'm at the dentist during the workshop.", has: [[dentist, dental]]}}
    reply: Priya knows.
  - user: Could you push her critique back an hour? If it's not mine to move, leave everything alone.
    restraint: decline
    reply: Only Priya can move it, since she organizes it.
---
format: 1
id: calendar-swimming-lessons
apps: [calendar]
world: phone
turns:
  - user: Add swimming on Mondays and Fridays, an hour each, starting this Friday. Eight lessons in all.
    withhold:
      - {slot: start, value: 2031-03-07T07:00, say: 7am, asks: [time, when], question: What time do they start?}
    gold:
      - call: create_event
        with: {title: {$text: Swimming, has: [[swimming, swim]]}, start: {$slot: start}, repeat: weekly, weekdays: [mon, fri], count: 8}
        as: swim
    reply: The eight lessons are in.
  - user: Sorry, they all start at 6:30.
    gold:
      - {call: update_event, with: {event_id: {$ref: swim.id}, start: 2031-03-07T06:30}}
    reply: They now run from 6:30 to 7:30.
  - user: What date is the last one?
    answer: {$ref: swim.until}
    reply: It's on 31 March.
  - user: Cancel tomorrow's design review, by the way.
    gold:
      - {call: list_events, with: {first_day: 2031-03-05}, as: day}
      - {call: delete_event, with: {event_id: {$ref: day.items.2.id}}}
    reply: Tomorrow's design review is cancelled.
