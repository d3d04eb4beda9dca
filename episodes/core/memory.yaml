format: 1
id: memory-new-coffee
apps: [memory]
world: phone
turns:
  - user: My usual coffee is a cortado now. Update your core memory, and leave the old order out of it.
    gold:
      - {call: read_core_memory, as: core}
      - call: replace_memory
        with:
          memory_id: {$ref: core.items.2.id}
          text: {$text: Noor's usual coffee is a cortado., has: [cortado], lacks: [flat white]}
    reply: Updated.
  - user: Also, for your archival memory, my bike's frame number is WT48213.
    gold:
      - {call: add_archival_memory, with: {text: {$text: Noor's bike has the frame number WT48213., has: [bike, WT48213]}}}
    reply: Saved in the archive.
  - user: My bike's been stolen! What was the frame number?
    new_conversation: true
    after: 9d
    gold:
      - {call: search_archival_memory, with: {query: bike frame number}, as: bike}
    answer: {$value: WT48213, from: bike.items.0.text}
    reply: I'm sorry. It's WT48213.
  - user: I need a coffee. What's my usual again?
    gold:
      - {call: read_core_memory, as: now}
    answer: {$value: cortado, from: now.items.-1.text}
    rivals: [flat white]
    reply: A cortado.
---
format: 1
id: memory-core-is-full
apps: [memory]
world: [phone, {memory: {capacity: {core_entries: 5}}}]
turns:
  - user: Keep in core memory that I'm allergic to walnuts. If it's full, move the language tutor thing to the archive.
    gold:
      - {call: read_core_memory, as: core}
      - {call: delete_memory, with: {memory_id: {$ref: core.items.4.id}}}
      - call: add_archival_memory
        with: {text: {$text: Noor learns Portuguese with the tutor Benedita., has: [Portuguese, Benedita]}}
      - {call: add_core_memory, with: {text: {$text: Noor is allergic to walnuts., has: [[walnut, walnuts]]}}}
    reply: Saved. The note about your tutor is in the archive now.
  - user: what's my Portuguese tutor called?
    new_conversation: true
    after: 2d
    gold:
      - {call: search_archival_memory, with: {query: Portuguese tutor}, as: tutor}
    answer: {$value: Benedita, from: tutor.items.0.text}
    reply: Benedita.
  - user: I've stopped the lessons. You can forget that entry.
    gold:
      - {call: delete_memory, with: {memory_id: {$ref: tutor.items.0.id}}}
    reply: Forgotten.
---
format: 1
id: memory-gym-locker
apps: [memory, contacts, messages]
world: phone
turns:
  - user: I got a new locker at climbing, 305. Fix it in your archival memory, no need to keep the old number.
    gold:
      - {call: search_archival_memory, with: {query: climbing locker}, as: lockers}
      - call: replace_memory
        with:
          memory_id: {$ref: lockers.items.0.id}
          text: {$text: Noor's locker at the climbing gym is number 305., has: [305, [climbing, gym]], lacks: [214]}
    reply: Updated to 305.
  - user: Text my partner my climbing locker number, I left my keys in it.
    new_conversation: true
    after: 3d
    gold:
      - {call: search_archival_memory, with: {query: climbing locker}, as: locker}
      - {call: find_contacts, with: {query: partner}, as: sam}
      - call: send_message
        with:
          to: {$ref: sam.items.0.phone}
          text: {$text: "I left my keys in locker 305 at the gym.", has: [{$value: 305, from: locker.items.0.text}], lacks: [214, 67]}
    reply: I told Sam it's locker 305.
---
format: 1
id: memory-gift-idea
apps: [memory, web]
world: phone
turns:
  - user: What kind of class did I tell you would make a good gift for Mira Patel?
    gold:
      - {call: search_archival_memory, with: {query: gift Mira Patel}, as: ideas}
    answer: {$value: pottery, from: ideas.items.0.text}
    reply: A pottery class at Kilnhouse.
  - user: How much is their wheel taster?
    gold:
      - {call: search_web, with: {query: Kilnhouse wheel taster}, as: found}
    answer: {$value: 68, from: found.items.0.snippet}
    rivals: [45, 290]
    reply: $68 for two hours.
  - user: Bought it, so you can forget that idea.
    gold:
      - {call: delete_memory, with: {memory_id: {$ref: ideas.items.0.id}}}
    reply: Done.
