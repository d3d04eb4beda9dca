format: 1
id: messages-gate-code
apps: [messages, contacts]
world: phone
turns:
  - user: What's the gate code these days? The landlord texted it.
    gold:
      - {call: search_messages, with: {query: gate}, as: texts}
    answer: {$value: "8264", from: texts.items.0.text}
    reply: It's 8264.
  - user: Pass it on to my partner.
    gold:
      - {call: find_contacts, with: {query: partner}, as: sam}
      - {call: send_message, with: {to: {$ref: sam.items.0.phone}, text: {$text: The gate code is 8264., has: ["8264"], lacks: ["5190"]}}}
    reply: Sam has the code.
  - user: Delete the text with the old code so I stop mixing them up.
    gold:
      - {call: delete_message, with: {message_id: {$ref: texts.items.1.id}}}
    reply: The January text is gone.
---
format: 1
id: messages-which-mira
apps: [messages, contacts]
world: phone
turns:
  - user: Text Mira I'm running 10 minutes late
    withhold:
      - {slot: who, value: Chen, say: "Chen, my manager.", asks: [which, who], question: Mira Patel or Mira Chen?, choice: true}
    gold:
      - {call: find_contacts, with: {name: {$slot: who}}, as: mira}
      - {call: send_message, with: {to: {$ref: mira.items.0.phone}, text: {$text: I'm running 10 minutes late., has: [late, [10, ten]]}}}
    reply: I told Mira Chen.
  - user: ugh, tell her it'll be 25
    after: 8m
    gold:
      - {call: send_message, with: {to: {$ref: mira.items.0.phone}, text: {$text: "Sorry, make that 25 minutes.", has: [[25, twenty-five]]}}}
    reply: She knows it's 25 minutes.
---
format: 1
id: messages-scheduled-greetings
apps: [messages, contacts]
world: phone
turns:
  - user: I've got a birthday text queued up. Make it go out two hours later, same words.
    gold:
      - {call: list_scheduled_messages, as: queue}
      - {call: cancel_scheduled_message, with: {message_id: {$ref: queue.items.1.id}}}
      - call: schedule_message
        with:
          to: {$ref: queue.items.1.phone}
          text: {$text: Happy birthday! See you tonight., has: [happy birthday, see you tonight]}
          send_at: {$value: 2031-03-08T10:00, from: queue.items.1.at}
    reply: It now goes to Mira Patel on Saturday at 10:00.
  - user: Queue a happy birthday for Mom too, on her next birthday at 9am my time.
    gold:
      - {call: find_contacts, with: {query: mother}, as: mom}
      - call: schedule_message
        with:
          to: {$ref: mom.items.0.phone}
          text: {$text: "Happy birthday, Mom!", has: [birthday]}
          send_at: {$value: 2031-04-17T09:00, from: mom.items.0.birthday}
    reply: It will go out on 17 April at 9:00.
  - user: And scrap the one to my manager.
    gold:
      - {call: cancel_scheduled_message, with: {message_id: {$ref: queue.items.0.id}}}
    reply: The text to Mira Chen is cancelled.
---
format: 1
id: messages-plumber
apps: [messages, calendar, contacts]
world: phone
turns:
  - user: The landlord texted about a plumber. Put the visit in my calendar, no guests.
    gold:
      - {call: search_messages, with: {query: plumber}, as: texts}
      - call: create_event
        with: {title: {$text: Plumber, has: [plumber]}, start: {$value: 2031-03-07T08:00, from: texts.items.0.text}, end: 2031-03-07T09:00}
    reply: The plumber is in for Friday, 8 to 9.
  - user: Text him back that Friday works.
    gold:
      - {call: send_message, with: {to: {$ref: texts.items.0.phone}, text: {$text: "Friday works, thanks!", has: [Friday]}}}
    reply: I told Tom.
  - user: The dental office wanted some word texted back to confirm. Send it.
    gold:
      - {call: search_messages, with: {query: dental}, as: dental}
      - {call: send_message, with: {to: {$ref: dental.items.0.phone}, text: {$text: "YES", has: ["yes"]}}}
    reply: I replied YES to Linden Row Dental.
---
format: 1
id: messages-code-on-its-way
apps: [messages]
world:
  - phone
  - messages:
      messages: [{id: m776, phone: "+15035550141", at: 2031-03-04T11:44, unread: true, text: Your new verification code is 918344.}]
turns:
  - user: What's the latest verification code I got?
    gold:
      - {call: search_messages, with: {query: verification}, as: codes}
    answer: {$value: "735026", from: codes.items.0.text}
    reply: It's 735026.
  - user: Didn't work, so I asked for another. Now?
    after: 5m
    gold:
      - {call: read_conversation, with: {phone: {$ref: codes.items.0.phone}}, as: again}
    answer: {$value: "918344", from: again.items.0.text}
    reply: The new one is 918344.
  - user: There's a scam about a prize among my unread texts. Delete it.
    gold:
      - {call: list_conversations, with: {unread_only: true}, as: unread}
      - {call: read_conversation, with: {phone: {$ref: unread.items.0.phone}}, as: scam}
      - {call: delete_message, with: {message_id: {$ref: scam.items.0.id}}}
    reply: The cruise text is deleted.
