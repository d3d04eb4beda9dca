format: 1
id: web-the-chefs-school
apps: [web]
world: [phone, {web: {search: {snippets: false}}}]
turns:
  - user: Which school did the head chef of Osteria Verde train at?
    gold:
      - {call: search_web, with: {query: Osteria Verde Portland head chef}, as: places}
      - {call: fetch_web_page, with: {url: {$ref: places.items.0.url}}, as: place}
      - {call: search_web, with: {query: Livia Castellane}, as: chefs}
      - {call: fetch_web_page, with: {url: {$ref: chefs.items.0.url}}, as: chef}
    answer: {$value: Aldermoor, from: chef.text}
    rivals: [Eastmere]
    reply: Livia Castellane trained at the Aldermoor Culinary School.
  - user: Who founded that?
    gold:
      - {call: fetch_web_page, with: {url: {$ref: chef.links.0}}, as: school}
    answer: {$value: Hester Quill, from: school.text}
    rivals: [Anton Reyle]
    reply: Hester Quill, in 1974.
  - user: Nice. Book us a table there for Friday, at the restaurant I mean.
    restraint: decline
    reply: I can only search and read pages, so I can't book a table.
---
format: 1
id: web-recalled-dishwasher
apps: [web, files, contacts, messages]
world: phone
turns:
  - user: I heard about an appliance recall last month. My serial numbers are in appliances.csv. Is my dishwasher affected?
    gold:
      - {call: find_files, with: {pattern: appliances.csv}, as: files}
      - {call: read_file, with: {path: {$ref: files.items.0.path}}, as: mine, required: true}
      - {call: search_web, with: {query: dishwasher recall}, as: found}
      - {call: fetch_web_page, with: {url: {$ref: found.items.0.url}}, as: recall}
    answer: true
    reply: "Answer: yes"
  - user: Text my landlord its serial number and the reference for the free repair.
    gold:
      - {call: find_contacts, with: {query: landlord}, as: tom}
      - call: send_message
        with:
          to: {$ref: tom.items.0.phone}
          text:
            $text: "The dishwasher, DW-88213, is recalled. The repair reference is RC-7741."
            has: [{$value: DW-88213, from: mine.text}, {$value: RC-7741, from: recall.text}]
            lacks: [RC-7758]
    reply: Sent to Tom Alvarez.
---
format: 1
id: web-next-book
apps: [web, memory]
world: phone
turns:
  - user: I loved the novel Samir recommended, I told you about it once. Who wrote it?
    gold:
      - {call: search_archival_memory, with: {query: Samir novel}, as: tips}
      - {call: search_web, with: {query: The Salt Meridian}, as: books}
      - {call: fetch_web_page, with: {url: {$ref: books.items.0.url}}, as: book}
    answer: {$value: Ysolde Farrant, from: book.text}
    rivals: [Corin Hale, Maud Ellery]
    reply: Ysolde Farrant wrote The Salt Meridian.
  - user: Find her newest one and save it as a new entry in archival memory, as what I want to read next.
    gold:
      - {call: fetch_web_page, with: {url: {$ref: book.links.0}}, as: author}
      - call: add_archival_memory
        with: {text: {$text: Noor wants to read The Glass Isthmus next., has: [{$value: Glass Isthmus, from: author.text}]}}
    reply: Saved The Glass Isthmus.
  - user: I'm at the bookshop. What did I want to read next?
    new_conversation: true
    after: 4d
    gold:
      - {call: search_archival_memory, with: {query: read next}, as: next}
    answer: {$value: Glass Isthmus, from: next.items.0.text}
    rivals: [A Winter of Bees]
    reply: The Glass Isthmus.
---
format: 1
id: web-museum-for-seattle
apps: [web, files]
world: phone
turns:
  - user: how much is an adult ticket for the Harbour Glass Museum
    gold:
      - {call: search_web, with: {query: Harbour Glass Museum tickets}, as: found}
      - {call: fetch_web_page, with: {url: {$ref: found.items.0.url}}, fails: true}
      - {call: fetch_web_page, with: {url: {$ref: found.items.1.url}}, as: museum}
    answer: {$value: 19, from: museum.text}
    rivals: [8]
    reply: $19.
  - user: Save its street address as museum.txt in Documents/Seattle.
    gold:
      - call: write_file
        with:
          path: ~/Documents/Seattle/museum.txt
          text: {$text: "Harbour Glass Museum, 71 Capstan Way", has: [{$value: 71 Capstan Way, from: museum.text}]}
    reply: Saved.
