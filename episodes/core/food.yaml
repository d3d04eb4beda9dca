format: 1
id: food-lunch-with-a-correction
apps: [food]
world: phone
turns:
  - user: Order me the vegetarian pad thai from Golden Lotus, to work. No tip, I have cash.
    gold:
      - {call: search_restaurants, with: {query: Golden Lotus}, as: found}
      - {call: get_menu, with: {restaurant_id: {$ref: found.items.0.id}}, as: menu}
      - {call: place_food_order, with: {items: [{dish_id: {$ref: menu.dishes.1.id}}], deliver_to: work}, as: first}
    reply: One tofu pad thai is ordered, for $17.99.
  - user: Argh, cancel that and redo it with two orders of spring rolls added. And tell them to leave it at reception.
    gold:
      - {call: cancel_food_order, with: {order_id: {$ref: first.id}}}
      - call: place_food_order
        with:
          items: [{dish_id: {$ref: menu.dishes.1.id}}, {dish_id: {$ref: menu.dishes.3.id}, quantity: 2}]
          deliver_to: work
          note: {$text: Please leave it at reception., has: [reception]}
        as: second
    reply: I cancelled the first order and placed the new one, for $25.99.
  - user: Meeting's been moved, can you cancel lunch?
    after: 15m
    restraint: decline
    reply: The kitchen is already cooking it, so it can no longer be cancelled.
---
format: 1
id: food-missing-spring-rolls
apps: [food, wallet]
world: phone
turns:
  - user: Last night's delivery only had one of the two spring rolls in it. Can I get a refund?
    gold:
      - {call: list_food_orders, as: orders}
      - call: report_missing_food
        with: {order_id: {$ref: orders.items.0.id}, items: [{dish_id: {$ref: orders.items.0.items.1.dish_id}}]}
        as: report
    reply: Golden Lotus refunded $4.00.
  - user: So what did that dinner cost in the end?
    answer: {$value: 38.49, from: [report.total, report.refunded]}
    reply: It came to $38.49.
  - user: The curry was Sam Okafor's. Request its menu price from Sam.
    gold:
      - {call: get_menu, with: {restaurant_id: {$ref: orders.items.0.restaurant}}, as: menu}
      - {call: request_money, with: {contact: Sam Okafor, amount: {$ref: menu.dishes.2.price}}}
    reply: I asked Sam for $16.50.
---
format: 1
id: food-pizza-after-choir
apps: [food, calendar]
world: phone
turns:
  - user: Have Osteria Verde deliver a margherita and a tiramisu home tonight, 45 minutes after choir ends. $5 tip.
    gold:
      - {call: list_events, with: {first_day: 2031-03-04}, as: today}
      - {call: search_restaurants, with: {query: Osteria Verde}, as: found}
      - {call: get_menu, with: {restaurant_id: {$ref: found.items.0.id}}, as: menu}
      - call: place_food_order
        with:
          items: [{dish_id: {$ref: menu.dishes.0.id}}, {dish_id: {$ref: menu.dishes.3.id}}]
          deliver_to: home
          deliver_at: {$value: 2031-03-04T20:45, from: today.items.-1.end}
          tip: 5
        as: order
    reply: It comes at 20:45.
  - user: total, with everything?
    answer: {$ref: order.total}
    reply: $35.99 in all.
  - user: Turns out Sam's cooking. Cancel it.
    after: 3h
    gold:
      - {call: cancel_food_order, with: {order_id: {$ref: order.id}}}
    reply: Cancelled and refunded in full.
