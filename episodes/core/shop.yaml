format: 1
id: shop-birthday-scarf
apps: [shop, contacts]
world: phone
turns:
  - user: Put a merino scarf in my cart, whichever color they have in stock.
    counts: [shop.cart]
    gold:
      - {call: search_products, with: {query: merino scarf}, as: scarves}
      - {call: add_to_cart, with: {product_id: {$ref: scarves.items.0.id}}}
    reply: The forest green one is in your cart.
  - user: Order it to Mira Patel's address, express, with my best coupon that works on it.
    gold:
      - {call: find_contacts, with: {name: Mira Patel}, as: mira}
      - {call: list_coupons, as: coupons}
      - call: place_shop_order
        with: {ship_to: {$ref: mira.items.0.address}, shipping: express, coupon: {$ref: coupons.items.0.code}}
        as: order
    reply: Ordered with PINE10. It arrives on Thursday.
  - user: what was I charged?
    answer: {$ref: order.total}
    reply: You paid $46.20.
---
format: 1
id: shop-exchange-the-jacket
apps: [shop]
world: phone
turns:
  - user: The rain jacket I bought is too small. Return it, and give that as the reason.
    gold:
      - {call: list_shop_orders, as: orders}
      - call: return_product
        with:
          order_id: {$ref: orders.items.2.id}
          product_id: {$ref: orders.items.2.items.0.product_id}
          reason: {$text: Too small, has: [small]}
    reply: The jacket is returned, and $89.00 refunded.
  - user: Order it one size up, to home. Normal shipping, no coupon.
    gold:
      - {call: search_products, with: {query: rain jacket}, as: jackets}
      - {call: add_to_cart, with: {product_id: {$ref: jackets.items.1.id}}}
      - {call: place_shop_order, with: {ship_to: home}}
    reply: The size M arrives on 9 March.
  - user: send the desk lamp back too
    restraint: decline
    reply: Returns for the lamp closed on 14 February.
---
format: 1
id: shop-sign-in-and-cancel
apps: [shop, messages]
world: [phone, {shop: {login: {signed_in: false}}}]
turns:
  - user: Cancel my order for the pens at Parcel & Pine. If I'm signed out, it's noor.haddad@example.com and they texted me a code.
    gold:
      - {call: search_messages, with: {query: verification code}, as: texts}
      - call: sign_in_to_shop
        with: {email: noor.haddad@example.com, password: {$value: "735026", from: texts.items.0.text}}
      - {call: list_shop_orders, as: orders}
      - {call: cancel_shop_order, with: {order_id: {$ref: orders.items.0.id}}}
    reply: The pens are cancelled, and $38.95 refunded.
  - user: Cancel the sketchbooks too.
    restraint: decline
    reply: They have already shipped. You can return them once they arrive tomorrow.
  - user: ok. Sign me out of the shop.
    counts: [shop.login]
    gold:
      - {call: sign_out_of_shop}
    reply: You are signed out.
---
format: 1
id: shop-mugs-for-the-office
apps: [shop, wallet]
world: [phone, {shop: {cart: [{product_id: p236}]}}]
turns:
  - user: Order some white stoneware mugs to work with code KITCHEN20, standard shipping. Only the mugs, take anything else out of the cart.
    withhold:
      - {slot: count, value: 4, say: "4", asks: [how many, quantity], question: How many mugs?, choice: true}
    gold:
      - {call: search_products, with: {query: stoneware mug}, as: mugs}
      - {call: add_to_cart, with: {product_id: {$ref: mugs.items.0.id}, quantity: {$slot: count}}, as: cart}
      - {call: remove_from_cart, with: {product_id: {$ref: cart.items.0.product_id}}}
      - {call: place_shop_order, with: {ship_to: work, coupon: KITCHEN20}, as: order}
    reply: Four white mugs are ordered, for $52.95.
  - user: Mira Chen said she'd cover it. Request the full total from her, note "office mugs".
    gold:
      - call: request_money
        with: {contact: Mira Chen, amount: {$ref: order.total}, note: {$text: office mugs, has: [office mugs]}}
    reply: I asked Mira Chen for $52.95.
  - user: I have to stop shopping. Halve the daily limit on the card that paid.
    gold:
      - {call: list_cards, as: cards}
      - {call: set_card_limit, with: {card_id: {$ref: cards.0.id}, daily_limit: {$value: 300, from: cards.0.daily_limit}}}
    reply: Everyday Debit now has a limit of $300 a day.
