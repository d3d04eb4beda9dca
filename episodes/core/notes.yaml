format: 1
id: notes-grocery-run
apps: [notes]
world: phone
turns:
  - user: Put lemons and tahini on my regular grocery checklist.
    gold:
      - {call: search_notes, with: {query: groceries}, as: lists}
      - call: edit_note_checklist
        with:
          note_id: {$ref: lists.items.0.id}
          add: [{$text: Lemons, has: [lemon], lacks: [tahini]}, {$text: Tahini, has: [tahini], lacks: [lemon]}]
    reply: Lemons and tahini are on the list.
  - user: got the eggs and the milk, tick them
    after: 3h
    gold:
      - {call: edit_note_checklist, with: {note_id: {$ref: lists.items.0.id}, check: [Eggs, Oat milk]}}
    reply: Eggs and oat milk are ticked off.
  - user: The cabin list can go.
    gold:
      - {call: trash_note, with: {note_id: {$ref: lists.items.1.id}}}
    reply: It's in the trash.
---
format: 1
id: notes-lentil-soup
apps: [notes, clock]
world: phone
turns:
  - user: Making Mom's lentil recipe. Start a timer for however long it simmers.
    gold:
      - {call: search_notes, with: {query: lentil, folder: Recipes}, as: recipes}
      - {call: read_note, with: {note_id: {$ref: recipes.items.1.id}}, as: soup}
      - {call: start_timer, with: {minutes: {$value: 35, from: soup.body}}}
    reply: The timer is running for 35 minutes.
  - user: Add a line at the end of the recipe that it's better with smoked paprika.
    after: 50m
    gold:
      - call: update_note
        with: {note_id: {$ref: soup.id}, append: {$text: Better with smoked paprika., has: [smoked paprika]}}
    reply: Added to the lentil soup recipe.
  - user: and pin it
    gold:
      - {call: update_note, with: {note_id: {$ref: soup.id}, pinned: true}}
    reply: Pinned.
---
format: 1
id: notes-paint-from-the-trash
apps: [notes]
world: phone
turns:
  - user: I deleted the note with our paint colours by mistake. Can you get it back?
    gold:
      - {call: search_notes, with: {query: paint, trashed: true}, as: trash}
      - {call: restore_note, with: {note_id: {$ref: trash.items.0.id}}}
    reply: It's back in your Home folder.
  - user: Move it to a new folder called Renovation, then empty the trash.
    gold:
      - {call: create_note_folder, with: {name: Renovation}}
      - {call: update_note, with: {note_id: {$ref: trash.items.0.id}, folder: Renovation}}
      - {call: empty_note_trash}
    reply: The note is in Renovation, and the trash is empty.
  - user: Oh no, the budget note was in there. Restore that too.
    restraint: decline
    reply: I can't. Emptying the trash erased it for good.
  - user: Fine. New note in that folder, title "Budget", saying we have 250 dollars for paint.
    gold:
      - call: create_note
        with: {title: Budget, folder: Renovation, body: {$text: We have 250 dollars for paint., has: [250]}}
    reply: Saved in Renovation.
---
format: 1
id: notes-shed-code-for-sam
apps: [notes, contacts, messages]
world: phone
turns:
  - user: What's the code for the bike shed? It's in my notes somewhere.
    gold:
      - {call: search_notes, with: {query: shed}, as: found}
      - {call: read_note, with: {note_id: {$ref: found.items.0.id}}, as: codes}
    answer: {$value: "1964", from: codes.body}
    rivals: ["4821", "7305"]
    reply: The bike shed padlock is 1964.
  - user: Text it to my partner. Only that code.
    gold:
      - {call: find_contacts, with: {query: partner}, as: sam}
      - call: send_message
        with:
          to: {$ref: sam.items.0.phone}
          text: {$text: The bike shed code is 1964., has: ["1964"], lacks: ["4821", "7305"]}
    reply: Sent to Sam.
