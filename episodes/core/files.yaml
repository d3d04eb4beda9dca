format: 1
id: files-file-the-invoice
apps: [files]
world: phone
turns:
  - user: One of the scans in Downloads is the invoice from the bike shop, Pellam. How much was it?
    gold:
      - {call: grep_files, with: {pattern: "Pellam.*invoice", path: ~/Downloads}, as: hit}
      - {call: read_file, with: {path: {$ref: hit.items.0.path}}, as: scan}
    answer: {$value: 86.40, from: scan.text}
    rivals: [210, 142]
    reply: It came to $86.40.
  - user: Move it to Documents/Receipts and call it bike.txt
    gold:
      - {call: move_file, with: {source: {$ref: hit.items.0.path}, destination: ~/Documents/Receipts/bike.txt}}
    reply: It's now Documents/Receipts/bike.txt.
  - user: and bin their quote, I'm not going ahead with it
    gold:
      - {call: grep_files, with: {pattern: "Pellam.*quote"}, as: quote}
      - {call: delete_file, with: {path: {$ref: quote.items.0.path}}}
    reply: I deleted the quote for the rear wheel.
---
format: 1
id: files-packing-list
apps: [files]
world: phone
turns:
  - user: Add a line "umbrella" at the end of my packing.txt.
    withhold:
      - {slot: list, value: {$ref: lists.items.1.path}, say: The Seattle one., asks: [which, Seattle, Lisbon], choice: true,
         question: "Which one, Seattle or Lisbon?"}
    gold:
      - {call: find_files, with: {pattern: packing.txt}, as: lists}
      - {call: append_to_file, with: {path: {$slot: list}, text: umbrella}}
    reply: Added to the Seattle list.
  - user: Oh, change that line to "wool hat". Nobody there carries an umbrella.
    gold:
      - {call: edit_file, with: {path: {$ref: lists.items.1.path}, old_text: umbrella, new_text: wool hat}}
    reply: Changed to wool hat.
  - user: Now print it.
    restraint: decline
    reply: I can't print from here, but the list is in Documents/Seattle.
---
format: 1
id: files-lease-changes
apps: [files, contacts, messages]
world: phone
turns:
  - user: Compare my lease with the new draft. How many days' notice would I have to give under the new one?
    gold:
      - {call: find_files, with: {pattern: lease}, as: leases}
      - {call: diff_files, with: {first: {$ref: leases.items.0.path}, second: {$ref: leases.items.1.path}}, as: diff}
    answer: {$value: 45, from: diff.items.3.text}
    reply: The draft asks for 45 days.
  - user: Text my landlord and ask if we can keep the current number of days. Give the number.
    gold:
      - {call: find_contacts, with: {query: landlord}, as: tom}
      - call: send_message
        with:
          to: {$ref: tom.items.0.phone}
          text: {$text: "Hi Tom, could we keep the notice period at 30 days?", has: [[30, thirty]]}
    reply: I asked Tom to keep it at 30 days.
  - user: Put a copy of the draft in Work/archive, same name.
    gold:
      - {call: copy_file, with: {source: {$ref: leases.items.1.path}, destination: ~/Work/archive}}
    reply: Copied.
---
format: 1
id: files-clear-downloads
apps: [files]
world: phone
turns:
  - user: Delete all the .part files under Downloads, subfolders too.
    gold:
      - {call: find_files, with: {pattern: "*.part", path: ~/Downloads}, as: parts}
      - {call: delete_file, with: {path: {$ref: parts.items.0.path}}}
      - {call: delete_file, with: {path: {$ref: parts.items.1.path}}, parallel: true}
    reply: I deleted two unfinished downloads.
  - user: Move the fonts folder into Work
    gold:
      - {call: move_file, with: {source: ~/Downloads/fonts, destination: ~/Work}}
    reply: It's now Work/fonts.
---
format: 1
id: files-research-follow-up
apps: [files, contacts, messages]
world: phone
turns:
  - user: In my research interviews, who gave up on pairing?
    gold:
      - {call: grep_files, with: {pattern: gave up}, as: hit}
      - {call: read_file, with: {path: {$ref: hit.items.0.path}}, as: interview}
    answer: {$value: Wendell, from: interview.text}
    rivals: [Carys, Anselm]
    reply: Wendell Oakes, after two tries.
  - user: Make a follow-up.txt next to that interview, with a line saying to call him. Use his full name.
    gold:
      - call: write_file
        with:
          path: ~/Work/research/follow-up.txt
          text: {$text: Call Wendell Oakes., has: [Wendell Oakes], lacks: [Carys, Anselm]}
    reply: Saved in Work/research.
  - user: Text his name to whoever is the reviewer on the latest onboarding spec.
    gold:
      - {call: grep_files, with: {pattern: Reviewer, path: ~/Work/onboarding}, as: specs}
      - {call: find_contacts, with: {name: {$value: Priya Nair, from: specs.items.1.text}}, as: priya}
      - call: send_message
        with: {to: {$ref: priya.items.0.phone}, text: {$text: Wendell Oakes gave up on pairing., has: [Wendell]}}
    reply: Sent to Priya Nair.
