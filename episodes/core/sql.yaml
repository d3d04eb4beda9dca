format: 1
id: sql-amend-an-order
apps: [sql]
world: company
turns:
  - user: What's the number of Fernhollow Nursery's pending order?
    gold:
      - {call: list_tables}
      - call: query_sql
        with:
          sql: >-
            SELECT orders.id FROM orders JOIN customers ON customers.id = customer_id
            WHERE name = 'Fernhollow Nursery' AND status = 'pending'
        as: order
    answer: {$ref: order.rows.0.id}
    reply: It's order 7075.
  - user: They want 7 rain gauges on it instead. Leave stock alone, the warehouse does that.
    gold:
      - {call: query_sql, with: {sql: "SELECT id FROM products WHERE name = 'Rain Gauge'"}, as: gauge}
      - call: update_rows
        with:
          table: order_items
          values: {quantity: 7}
          where: [{column: order_id, value: {$ref: order.rows.0.id}}, {column: product_id, value: {$ref: gauge.rows.0.id}}]
    reply: The order now has 7 rain gauges.
  - user: So what's the total now?
    gold:
      - call: query_sql
        with: {sql: {$format: "SELECT quantity, price FROM order_items JOIN products ON id = product_id WHERE order_id = ${order.rows.0.id}"}}
        as: lines
    answer: {$value: 981, from: lines.rows.*.price}
    reply: $981.
---
format: 1
id: sql-new-order
apps: [sql]
world: company
turns:
  - user: New order from Mossgate Gardens today, 12 of the Soil Probe Pro. Just enter it, don't touch stock.
    withhold:
      - {slot: branch, value: {$ref: shops.rows.1.id}, say: The one in Olympia., asks: [which, Olympia, Tacoma], choice: true,
         question: "Which Mossgate Gardens, Tacoma or Olympia?"}
    gold:
      - {call: list_tables}
      - {call: query_sql, with: {sql: "SELECT id, city FROM customers WHERE name LIKE 'Mossgate%'"}, as: shops}
      - {call: query_sql, with: {sql: "SELECT id, name FROM products WHERE name LIKE 'Soil%' ORDER BY id"}, as: probes}
      - {call: insert_rows, with: {table: orders, rows: [{customer_id: {$slot: branch}}]}, as: new}
      - call: insert_rows
        with: {table: order_items, rows: [{order_id: {$ref: new.rows.0.id}, product_id: {$ref: probes.rows.1.id}, quantity: 12}]}
    reply: Entered for the Olympia branch.
  - user: Sorry, misread it. 21, not 12.
    gold:
      - {call: execute_sql, with: {sql: {$format: "UPDATE order_items SET quantity = 21 WHERE order_id = ${new.rows.0.id}"}}}
    reply: Changed to 21.
  - user: Mark their older pending order as shipped.
    gold:
      - call: execute_sql
        with:
          sql: {$format: "UPDATE orders SET status = 'shipped' WHERE customer_id = ${shops.rows.1.id} AND placed_on < date('now')"}
    reply: Their order of 24 February is marked shipped.
---
format: 1
id: sql-merge-duplicates
apps: [sql]
world: company
turns:
  - user: Tansy & Thyme is in the customer list twice, spelled a bit differently. Merge them into the one that has an email.
    gold:
      - {call: list_tables}
      - {call: select_rows, with: {table: customers, where: [{column: name, operator: like, value: Tansy%}]}, as: twins}
      - call: execute_sql
        with:
          sql:
            $format: >-
              UPDATE orders SET customer_id = ${twins.rows.0.id} WHERE customer_id = ${twins.rows.1.id};
              DELETE FROM customers WHERE id = ${twins.rows.1.id}
    reply: I moved the duplicate's order over and deleted it.
  - user: Their ticket is sorted, close it.
    gold:
      - {call: update_rows, with: {table: tickets, values: {status: closed}, where: [{column: customer_id, value: {$ref: twins.rows.0.id}}]}}
    reply: Closed.
  - user: Now refund their last order to their card.
    restraint: decline
    reply: I can't. The database has no payments, and I have no way to reach their card.
---
format: 1
id: sql-stock-count
apps: [sql, files]
world: [phone, company]
turns:
  - user: Check stock-count.csv in my Work folder against the database. Which product is off?
    gold:
      - {call: read_file, with: {path: ~/Work/stock-count.csv}, as: count}
      - {call: list_tables}
      - {call: select_rows, with: {table: products, columns: [id, name, stock]}, as: stock}
    answer: {$ref: stock.rows.1.name}
    reply: The Soil Probe Pro. You counted 131 and the database has 138.
  - user: My count is right, fix the database.
    gold:
      - call: update_rows
        with:
          table: products
          values: {stock: {$value: 131, from: count.text}}
          where: [{column: id, value: {$ref: stock.rows.1.id}}]
    reply: Its stock is now 131.
  - user: Great, move the csv to the archive folder there.
    gold:
      - {call: move_file, with: {source: ~/Work/stock-count.csv, destination: ~/Work/archive}}
    reply: Moved.
---
format: 1
id: sql-missing-email
apps: [sql, web]
world: [phone, company]
turns:
  - user: We have no email for our customer Brindle Orchard. Find the one for suppliers on their site and put it in.
    gold:
      - {call: search_web, with: {query: Brindle Orchard contact}, as: found}
      - {call: fetch_web_page, with: {url: {$ref: found.items.0.url}}, as: site}
      - {call: list_tables}
      - call: update_rows
        with:
          table: customers
          values: {email: {$value: purchasing@brindleorchard.example, from: site.text}}
          where: [{column: name, value: Brindle Orchard}]
    reply: Saved purchasing@brindleorchard.example.
  - user: Make the Jonas in Sales their account manager.
    gold:
      - call: select_rows
        with:
          table: employees
          joins: [{table: departments, left: department_id, right: id}]
          where: [{column: employees.name, operator: like, value: Jonas%}, {column: departments.name, value: Sales}]
        as: jonas
      - {call: update_rows, with: {table: customers, values: {account_manager_id: {$ref: jonas.rows.0.id}}, where: [{column: name, value: Brindle Orchard}]}}
    reply: Jonas Webb has the account now.
---
format: 1
id: sql-ticket-notes
apps: [sql]
world: company
turns:
  - user: Add a plain text column called resolution to the tickets table. No default, no constraints.
    gold:
      - {call: execute_sql, with: {sql: ALTER TABLE tickets ADD COLUMN resolution TEXT}}
    reply: Added.
  - user: Close the open ticket about the hub, and note there that a firmware update fixed it.
    gold:
      - {call: query_sql, with: {sql: "SELECT id, subject, status FROM tickets WHERE subject LIKE '%hub%'"}, as: hub}
      - call: update_rows
        with:
          table: tickets
          values: {status: closed, resolution: {$text: Fixed by a firmware update., has: [firmware]}}
          where: [{column: id, value: {$ref: hub.rows.1.id}}]
    reply: The pairing ticket is closed.
  - user: Who's on the oldest ticket that's still open? Full name.
    gold:
      - call: query_sql
        with: {sql: "SELECT name FROM tickets JOIN employees ON employees.id = assignee_id WHERE status = 'open' ORDER BY opened_on LIMIT 1"}
        as: who
    answer: {$ref: who.rows.0.name}
    reply: Dana Whitaker.
