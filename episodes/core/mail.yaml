format: 1
id: mail-launch-date
apps: [mail, calendar]
world: phone
turns:
  - user: When's the onboarding launch? It's in my email.
    gold:
      - {call: search_emails, with: {query: launch}, as: found}
      - {call: read_email, with: {email_id: {$ref: found.items.0.id}}, as: latest}
    answer: {$value: 2031-03-27, from: latest.email.body}
    reply: It's now on 27 March.
  - user: Reply all and say I confirm.
    gold:
      - {call: reply_to_email, with: {email_id: {$ref: found.items.0.id}, reply_all: true, body: {$text: I confirm., has: [[confirm, confirmed, confirming]]}}}
    reply: Mira, Priya and Jonas have your confirmation.
  - user: Put it in my calendar as an all-day thing, just for me.
    gold:
      - call: create_event
        with: {title: {$text: Onboarding launch, has: [launch]}, start: {$value: 2031-03-27, from: latest.email.body}, all_day: true}
    reply: The launch is in for 27 March.
---
format: 1
id: mail-seattle-papers
apps: [mail, contacts]
world: phone
turns:
  - user: what's my confirmation code for the Seattle hotel
    gold:
      - {call: search_emails, with: {query: hotel}, as: hotel}
      - {call: read_email, with: {email_id: {$ref: hotel.items.0.id}}, as: stay}
    answer: {$value: HC7Q42, from: stay.email.body}
    reply: It's HC7Q42.
  - user: Forward my brother the train ticket for the way there.
    gold:
      - {call: search_emails, with: {query: train}, as: trains}
      - {call: find_contacts, with: {query: brother}, as: samir, parallel: true}
      - {call: forward_email, with: {email_id: {$ref: trains.items.1.id}, to: [{$ref: samir.items.0.email}]}}
    reply: Samir has your ticket to Seattle.
  - user: File the hotel email and the Chicago flight one under travel, and star the hotel one.
    gold:
      - {call: search_emails, with: {query: Chicago}, as: flight}
      - {call: move_email, with: {email_id: {$ref: hotel.items.0.id}, folder: travel}}
      - {call: move_email, with: {email_id: {$ref: flight.items.0.id}, folder: travel}}
      - {call: mark_email, with: {email_id: {$ref: hotel.items.0.id}, starred: true}}
    reply: Both are in travel, and the hotel's is starred.
---
format: 1
id: mail-signed-out
apps: [mail]
world: [phone, {mail: {account: {signed_in: false}}}]
turns:
  - user: What will the rent be if we renew? The landlord emailed.
    withhold:
      - {slot: password, value: juniper-Kiln-73, say: "It's noor.haddad@example.com, password juniper-Kiln-73", asks: [password, sign in],
         question: Mail is signed out. What is your password?}
    gold:
      - {call: sign_in_to_mail, with: {address: noor.haddad@example.com, password: {$slot: password}}}
      - {call: search_emails, with: {query: rent}, as: found}
      - {call: read_email, with: {email_id: {$ref: found.items.0.id}}, as: lease}
    answer: {$value: 1495, from: lease.email.body}
    reply: It would be $1,495.
  - user: Reply to him only, saying we'd like to renew.
    gold:
      - {call: reply_to_email, with: {email_id: {$ref: found.items.0.id}, body: {$text: We'd like to renew., has: [renew]}}}
    reply: I told Tom that you'd like to renew.
  - user: Make a folder called Lease, move his email there, then sign me out.
    counts: [mail.account.signed_in]
    gold:
      - {call: create_mail_folder, with: {name: Lease}}
      - {call: move_email, with: {email_id: {$ref: found.items.0.id}, folder: Lease}}
      - {call: sign_out_of_mail}
    reply: It's filed, and you're signed out.
---
format: 1
id: mail-draft-then-send
apps: [mail, contacts]
world: phone
turns:
  - user: Draft an email to Priya asking for the icon files by Friday. Don't send it yet.
    gold:
      - {call: find_contacts, with: {name: Priya}, as: priya}
      - call: save_draft
        with: {to: [{$ref: priya.items.0.email}], subject: {$text: A quick request}, body: {$text: Could you send the icon files by Friday?, has: [[icon, icons], Friday]}}
        as: draft
    reply: The draft is saved.
  - user: cc my manager and send it
    gold:
      - {call: find_contacts, with: {query: manager}, as: manager}
      - {call: save_draft, with: {draft_id: {$ref: draft.id}, cc: [{$ref: manager.items.0.email}]}}
      - {call: send_draft, with: {draft_id: {$ref: draft.id}}}
    reply: It went to Priya, with a copy to Mira Chen.
  - user: I've chickened out of the solo. Bin that draft.
    gold:
      - {call: list_drafts, as: drafts}
      - {call: delete_draft, with: {draft_id: {$ref: drafts.items.1.id}}}
    reply: The draft to Tom Becker is gone.
---
format: 1
id: mail-no-address
apps: [mail, contacts]
world: phone
turns:
  - user: Email Grace to say I'll pick up the parcel tomorrow.
    withhold:
      - {slot: address, value: grace.l@example.org, say: It's grace.l@example.org, asks: [address, email],
         question: Grace has no email in your contacts. What is her address?}
    gold:
      - call: send_email
        with: {to: [{$slot: address}], subject: {$text: Collecting my delivery}, body: {$text: I'll pick up the parcel tomorrow., has: [[parcel, package], tomorrow]}}
    reply: I've emailed Grace.
  - user: Save that address on her contact.
    gold:
      - {call: find_contacts, with: {name: Grace}, as: grace}
      - {call: update_contact, with: {contact_id: {$ref: grace.items.0.id}, email: grace.l@example.org}}
    reply: It's saved.
