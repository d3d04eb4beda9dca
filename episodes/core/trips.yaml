format: 1
id: trips-sam-comes-to-seattle
apps: [trips]
world: phone
turns:
  - user: Sam Okafor's coming to Seattle with me. Get Sam a seat on my train up, cheapest fare.
    gold:
      - {call: list_tickets, as: mine}
      - call: book_ticket
        with: {departure_id: {$ref: mine.items.2.departure}, day: {$ref: mine.items.2.day}, passenger: Sam Okafor}
    reply: Sam is on R508 with you on 14 March, for $42.00.
  - user: Sam's staying a day longer than me. First train back that morning, economy but the refundable kind.
    gold:
      - {call: search_trains, with: {origin: Seattle, destination: Portland, day: 2031-03-17}, as: back}
      - call: book_ticket
        with: {departure_id: {$ref: back.items.0.id}, day: {$value: 2031-03-17, from: mine.items.1.day},
               fare: flex, passenger: Sam Okafor}
        as: ticket
    reply: I booked Sam a flex ticket on R503, at 09:05 on 17 March.
  - user: What did that one cost?
    answer: {$ref: ticket.price}
    reply: It cost $44.20.
---
format: 1
id: trips-earlier-train-is-sold-out
apps: [trips]
world: phone
turns:
  - user: Swap my train on the 14th for the one just after 2pm, economy. If there's no seat, leave everything as it is.
    restraint: decline
    reply: Economy on the 14:10 is sold out, so I changed nothing. Business still has seats.
  - user: ugh. Business on that one then, saver fare. And cancel my old ticket for that day.
    gold:
      - {call: search_trains, with: {origin: Portland, destination: Seattle, day: 2031-03-14}, as: trains}
      - {call: list_tickets, as: mine}
      - {call: book_ticket, with: {departure_id: {$ref: trains.items.1.id}, day: 2031-03-14, cabin: business}}
      - {call: cancel_ticket, with: {ticket_id: {$ref: mine.items.2.id}}, as: old}
    reply: You are in business on the 14:10, and the old ticket is cancelled.
  - user: how much did I get back for the old one?
    answer: {$ref: old.refunded}
    reply: The full $54.60.
---
format: 1
id: trips-flight-home-from-chicago
apps: [trips, wallet, messages, contacts]
world: phone
turns:
  - user: I still need a flight home from Chicago on April 20. Book the cheapest that has seats, on my travel card. Unfreeze it if you have to, and leave it that way.
    gold:
      - {call: search_flights, with: {origin: Chicago, destination: Portland, day: 2031-04-20}, as: flights}
      - {call: list_cards, as: cards}
      - {call: set_card_frozen, with: {card_id: {$ref: cards.2.id}, frozen: false}}
      - {call: book_ticket, with: {departure_id: {$ref: flights.items.2.id}, day: 2031-04-20, card_id: {$ref: cards.2.id}}}
    reply: I unfroze the Travel Card and booked BQ319 at 20:05, for $205.00.
  - user: Text my mom the flight number of my flight out to her.
    gold:
      - {call: list_tickets, as: mine}
      - {call: find_contacts, with: {query: mother}, as: mom}
      - call: send_message
        with:
          to: {$ref: mom.items.0.phone}
          text: {$text: "I'm on flight ${mine.items.1.number} on 16 April.", has: [[{$ref: mine.items.1.number}, BQ 310]]}
    reply: I told her that you are on BQ310.
  - user: I fly to Chicago tomorrow morning, check me in
    after: 42d
    gold:
      - {call: check_in_for_flight, with: {ticket_id: {$ref: mine.items.1.id}}}
    reply: You are checked in, in seat 29A.
---
format: 1
id: trips-cheaper-hotel
apps: [trips, wallet]
world: phone
turns:
  - user: If I cancelled my Seattle hotel today, how much would I get back?
    gold:
      - {call: list_hotel_stays, as: stays}
    answer: {$ref: stays.items.0.refund_if_cancelled}
    reply: All $278.00.
  - user: Do it, and book the cheapest room in town that's available for the same nights. Two of us now.
    gold:
      - {call: search_hotels, with: {city: Seattle, check_in: 2031-03-14, check_out: 2031-03-16, guests: 2}, as: rooms}
      - {call: cancel_hotel_stay, with: {stay_id: {$ref: stays.items.0.id}}}
      - call: book_hotel
        with: {room_id: {$ref: rooms.items.1.room_id}, check_in: {$ref: stays.items.0.check_in},
               check_out: {$ref: stays.items.0.check_out}, guests: 2}
        as: stay
    reply: I cancelled Hotel Cormorant and booked a king room at The Tidewater Inn for $236.00.
  - user: Nice. Move what I saved from Everyday Checking into Travel Savings.
    gold:
      - {call: list_bank_accounts, as: accounts}
      - call: transfer_money
        with:
          from_account_id: {$ref: accounts.0.id}
          to_account_id: {$ref: accounts.3.id}
          amount: {$value: 42, from: [stays.items.0.price, stay.price]}
    reply: I moved $42.00 to Travel Savings.
