format: 1
id: fixture-file
apps: [garden]
world: [bed.yaml, {garden: {plants: [{id: p2, watered: true}, {name: Ivy}]}}]
turns:
  - user: Water the fern.
    gold:
      - {call: list_plants, as: plants}
      - {call: water_plant, with: {plant_id: {$ref: plants.0.id}}}
  - user: Sell the cactus.
    restraint: decline
---
format: 1
id: fixture-folder
apps: [contacts, sql]
world: office
turns:
  - user: What is Inês Brandão's number?
    gold: [{call: find_contacts, with: {query: Inês}, as: found}]
    answer: {$ref: found.items.0.phone}
  - user: We used one toner. Update the stock.
    after: 2h
    gold:
      - {call: query_sql, with: {sql: SELECT * FROM stock}, as: stock}
      - {call: execute_sql, with: {sql: {$format: "UPDATE stock SET count = 2 WHERE id = ${stock.rows.0.id}"}}}
---
format: 1
id: withheld-slots
apps: [contacts]
world: office
turns:
  - user: Save a new contact.
    exchange: mQsA
    withhold:
      - {slot: name, value: Ana Lopes, say: Ana Lopes, asks: [name, who], question: "What is the name?"}
      - {slot: phone, value: "+351210000003", say: "+351210000003", asks: [number, phone], question: "What is the number?"}
    gold:
      - {call: add_contact, with: {name: {$slot: name}, phone: {$slot: phone}}}
