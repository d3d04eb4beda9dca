format: 1
id: contacts-which-tom
apps: [contacts]
world: phone
turns:
  - user: Tom has a new number, 503 555 0166.
    withhold:
      - {slot: who, value: Becker, say: Becker. The choir one., asks: [which, who], question: "Which Tom, Alvarez or Becker?", choice: true}
    gold:
      - {call: find_contacts, with: {name: {$slot: who}}, as: tom}
      - {call: update_contact, with: {contact_id: {$ref: tom.items.0.id}, phone: "+15035550166"}}
    reply: Tom Becker's number is updated.
  - user: Oops, it ends in 0167.
    gold:
      - {call: update_contact, with: {contact_id: {$ref: tom.items.0.id}, phone: "+15035550167"}}
    reply: It's now 503 555 0167.
  - user: What's the other Tom's email?
    gold:
      - {call: find_contacts, with: {name: Tom Alvarez}, as: other}
    answer: {$ref: other.items.0.email}
    reply: It's tom.alvarez@example.com.
---
format: 1
id: contacts-from-a-text
apps: [contacts, messages, mail]
world: phone
turns:
  - user: Someone from ceramics class texted me yesterday. Save them, just full name and number.
    gold:
      - {call: search_messages, with: {query: ceramics}, as: texts}
      - {call: add_contact, with: {name: {$value: Wren Castillo, from: texts.items.0.text}, phone: {$ref: texts.items.0.phone}}, as: wren}
    reply: Wren Castillo is saved.
  - user: They emailed too, probably went to spam. Add that email address to the contact.
    gold:
      - {call: search_emails, with: {folder: spam, sender: Wren}, as: spam}
      - {call: update_contact, with: {contact_id: {$ref: wren.id}, email: {$ref: spam.items.0.sender}}}
    reply: I added wren.castillo@example.net.
  - user: Move that email to my inbox. How much does it say the fee is?
    gold:
      - {call: move_email, with: {email_id: {$ref: spam.items.0.id}, folder: inbox}}
      - {call: read_email, with: {email_id: {$ref: spam.items.0.id}}, as: opened}
    answer: {$value: 35, from: opened.email.body}
    reply: It's in your inbox. The fee is $35.
---
format: 1
id: contacts-brother-moved
apps: [contacts, messages]
world: phone
turns:
  - user: My brother texted me his new address. Put it in his contact exactly as he wrote it, city included.
    gold:
      - {call: find_contacts, with: {query: brother}, as: samir}
      - {call: read_conversation, with: {phone: {$ref: samir.items.0.phone}}, as: texts}
      - call: update_contact
        with: {contact_id: {$ref: samir.items.0.id}, address: {$value: "27 Ballast Street, Seattle", from: texts.items.0.text}}
    reply: Samir's address is now 27 Ballast Street, Seattle.
  - user: Text it to Mom too
    gold:
      - {call: find_contacts, with: {query: mother}, as: mom}
      - call: send_message
        with: {to: {$ref: mom.items.0.phone}, text: {$text: "Samir's new address is 27 Ballast Street, Seattle.", has: [27 Ballast]}}
    reply: She has it now.
  - user: and make him a favorite
    gold:
      - {call: favorite_contact, with: {contact_id: {$ref: samir.items.0.id}}}
    reply: Samir is in your favorites.
---
format: 1
id: contacts-blocked-printer
apps: [contacts, messages]
world: phone
turns:
  - user: Text the guy from the print shop that I need 200 flyers. If I've got him blocked, don't do anything, just tell me.
    restraint: decline
    reply: Dev Kapoor is blocked, so I haven't sent anything.
  - user: Oh right. Unblock him and send it.
    gold:
      - {call: find_contacts, with: {query: print}, as: dev}
      - {call: block_contact, with: {contact_id: {$ref: dev.items.0.id}, blocked: false}}
      - {call: send_message, with: {to: {$ref: dev.items.0.phone}, text: {$text: I need 200 flyers., has: [200, flyers]}}}
    reply: Dev is unblocked and has your text.
  - user: Also delete the neighbor who has our key, she's moved away.
    gold:
      - {call: find_contacts, with: {query: key}, as: neighbor}
      - {call: delete_contact, with: {contact_id: {$ref: neighbor.items.0.id}}}
    reply: Grace Lindqvist is out of your contacts.
