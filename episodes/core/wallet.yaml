format: 1
id: wallet-settle-up-with-priya
apps: [wallet]
world: phone
turns:
  - user: Priya sent me a request for lunch, how much was it?
    gold:
      - {call: list_money_requests, as: requests}
    answer: {$ref: requests.items.0.amount}
    reply: Priya asked for $16.75 for Friday lunch.
  - user: ok pay that one
    gold:
      - {call: answer_money_request, with: {request_id: {$ref: requests.items.0.id}, answer: pay}}
    reply: Paid Priya $16.75.
  - user: And decline her other one, I gave her cash for it.
    gold:
      - {call: answer_money_request, with: {request_id: {$ref: requests.items.1.id}, answer: decline}}
    reply: I declined the request for the team gift.
---
format: 1
id: wallet-lost-card
apps: [wallet]
world: phone
turns:
  - user: I think I left my card at Kiln Coffee this morning. Freeze whichever one I paid with!
    gold:
      - {call: list_transactions, with: {query: Kiln Coffee}, as: coffee}
      - {call: set_card_frozen, with: {card_id: {$ref: coffee.items.0.card}, frozen: true}}
    reply: I froze the card that you used there.
  - user: Make the household card my default for now.
    gold:
      - {call: list_cards, as: cards}
      - {call: set_default_card, with: {card_id: {$ref: cards.1.id}}}
    reply: Household Debit is now your default card.
  - user: It's nearly empty though. Move enough from Rainy Day to bring its account up to exactly 500.
    gold:
      - {call: list_bank_accounts, as: accounts}
      - call: transfer_money
        with:
          from_account_id: {$ref: accounts.2.id}
          to_account_id: {$ref: cards.1.account}
          amount: {$value: 387.65, from: accounts.1.balance}
    reply: I moved $387.65, so Household Checking holds $500.00.
  - user: Found it, it was in my coat. Unfreeze it and make it the default again. Leave the money where it is.
    gold:
      - {call: set_card_frozen, with: {card_id: {$ref: cards.0.id}, frozen: false}}
      - {call: set_default_card, with: {card_id: {$ref: cards.0.id}}}
    reply: Everyday Debit works again and is your default.
---
format: 1
id: wallet-split-the-groceries
apps: [wallet, contacts, messages]
world: phone
turns:
  - user: what did I spend at Fernwood Market in February, all together?
    gold:
      - {call: list_transactions, with: {query: Fernwood, since: 2031-02-01, until: 2031-02-28}, as: february}
    answer: {$value: 213.85, from: february.sum}
    reply: You spent $213.85 there in February.
  - user: Send Sam Okafor a money request for the amount of my latest shop there, the March one. Put "groceries" as the note.
    gold:
      - {call: list_transactions, with: {query: Fernwood}, as: shops}
      - call: request_money
        with:
          contact: Sam Okafor
          amount: {$value: 42.77, from: shops.items.0.amount}
          note: {$text: groceries, has: [groceries]}
    reply: I asked Sam for $42.77.
  - user: Text Sam too, with the amount
    gold:
      - {call: find_contacts, with: {name: Sam Okafor}, as: sam}
      - call: send_message
        with: {to: {$ref: sam.items.0.phone}, text: {$text: I sent you a request for $42.77 for groceries., has: ["42.77"]}}
    reply: I texted Sam.
---
format: 1
id: wallet-pay-which-mira
apps: [wallet, contacts]
world: phone
turns:
  - user: Send Mira $22 with the note "book club"
    withhold:
      - {slot: who, value: Mira Patel, say: Patel, asks: [which, who, Patel, Chen], choice: true,
         question: Mira Patel or Mira Chen?}
    gold:
      - {call: send_money, with: {to: {$slot: who}, amount: 22, note: {$text: book club, has: [book club]}}}
    reply: I sent Mira Patel $22.00.
  - user: Oops, I'd already paid her. Can you reverse that payment? Don't send her a request or anything, just tell me if not.
    restraint: decline
    reply: A payment cannot be reversed once it is sent. She would have to send it back.
  - user: Fine, request it back from her then.
    gold:
      - {call: request_money, with: {contact: Mira Patel, amount: 22}}
    reply: I asked Mira Patel for the $22.00.
