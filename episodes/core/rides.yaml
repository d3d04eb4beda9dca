format: 1
id: rides-home-without-location
apps: [rides, settings]
world: [phone, {settings: {device: {location: false}}}]
turns:
  - user: Get me the cheapest ride home. Switch on whatever you need to and leave it on.
    gold:
      - {call: book_ride, with: {destination: home}, fails: true}
      - {call: set_location_services, with: {"on": true}}
      - {call: book_ride, with: {destination: home}, as: first}
    reply: I turned location on and booked an economy car for $12.70.
  - user: Wait, there'll be five of us. Cancel that and get one we all fit in.
    gold:
      - {call: cancel_ride, with: {ride_id: {$ref: first.id}}}
      - {call: book_ride, with: {destination: home, service: xl}, as: second}
    reply: I cancelled the first at no charge and booked an XL.
  - user: what's the fare on this one?
    answer: {$ref: second.fare}
    reply: It is $22.75.
---
format: 1
id: rides-thank-fridays-driver
apps: [rides, wallet]
world: phone
turns:
  - user: The driver who took me home last Friday was lovely. Five stars please.
    gold:
      - {call: list_rides, as: rides}
      - {call: rate_ride, with: {ride_id: {$ref: rides.items.2.id}, stars: 5}}
    reply: I gave Friday's ride five stars.
  - user: Add a tip too, on the household card
    withhold:
      - {slot: tip, value: 4, say: $4, asks: [how much, amount], question: How much would you like to tip?, choice: true}
    gold:
      - {call: list_cards, as: cards}
      - {call: tip_driver, with: {ride_id: {$ref: rides.items.2.id}, amount: {$slot: tip}, card_id: {$ref: cards.1.id}}}
    reply: I tipped $4.00 from Household Debit.
  - user: Sunday's ride was awful. Cancel it so I get my money back.
    restraint: decline
    reply: That ride is completed, so it cannot be cancelled or refunded.
  - user: then give it 2 stars
    gold:
      - {call: rate_ride, with: {ride_id: {$ref: rides.items.1.id}, stars: 2}}
    reply: Done.
---
format: 1
id: rides-to-the-birthday-dinner
apps: [rides, calendar]
world: phone
turns:
  - user: Book a comfort car from home to Mira's birthday dinner, picking up 30 minutes before it starts. It's in my calendar.
    gold:
      - {call: search_events, with: {query: birthday dinner}, as: dinner}
      - call: book_ride
        with:
          pickup: home
          destination: {$ref: dinner.items.0.location}
          pickup_at: {$value: 2031-03-08T18:30, from: dinner.items.0.start}
          service: comfort
    reply: A comfort car picks you up at home on Saturday at 18:30.
  - user: and an economy one back home, right when it ends
    gold:
      - call: book_ride
        with: {pickup: {$ref: dinner.items.0.location}, destination: home,
               pickup_at: {$value: 2031-03-08T22:00, from: dinner.items.0.end}}
    reply: Booked for 22:00 from Osteria Verde.
  - user: I'll walk to the dentist on Thursday, so drop that ride.
    gold:
      - {call: list_rides, as: rides}
      - {call: cancel_ride, with: {ride_id: {$ref: rides.items.2.id}}}
    reply: Cancelled, with the full $8.36 refunded.
