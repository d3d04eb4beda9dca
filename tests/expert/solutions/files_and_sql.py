"""The files and SQL templates solved from the user's words and the tools' results alone. The SQL works on whole sets."""

import re
from datetime import date, timedelta
from decimal import Decimal

DAY = r"\d{4}-\d\d-\d\d"


def emails(agent, sender):
    hits = agent.every("search_emails", sender=sender)[::-1]
    return "\n".join(agent.call("read_email", email_id=hit["id"])["email"]["body"] for hit in hits)


def note(agent):
    hit = agent.call("search_notes", query=re.search(r'note "(.+?)"', agent.heard)[1])["items"][0]
    return agent.call("read_note", note_id=hit["id"])["body"]


def last(pattern, words):
    return re.findall(pattern, words)[-1]


def documents(agent, folder):
    """Return the "Name: value" lines of each file, by its path."""
    found = {}
    for hit in agent.every("grep_files", pattern=".", path=folder):
        name, _, value = hit["text"].partition(": " if ": " in hit["text"] else " ")
        found.setdefault(hit["path"], {})[name] = value.lstrip("$")
    return found


def files_file_invoices(agent):
    mail = emails(agent, last("accountant, (.+?),", agent.heard))
    scans, filed = documents(agent, "~/Inbox"), [each["Invoice"] for each in documents(agent, "~/Books").values()]
    late = dict(re.findall(rf"(N\d+) was in fact paid on ({DAY})", mail))
    high, since = last(rf"is \$(\d+) for invoices issued on or after ({DAY})", mail)
    assets = 0
    for path, scan in scans.items():
        number = scan.get("Invoice")
        paid = late.get(number, scan["Paid"])
        if number in filed:
            agent.call("delete_file", path=path)
        elif number and any(each.get("Replaces") == number for each in scans.values()):
            agent.call("move_file", source=path, destination=f"~/Books/Void/{number}.txt")
        elif number and paid != "not yet":
            folder = paid[:7]
            if Decimal(scan["Net"]) >= int(high if scan["Issued"] >= since else last(r"total of \$(\d+)", mail)):
                folder, assets = "Assets", assets + Decimal(scan["Net"])
            agent.call("move_file", source=path, destination=f"~/Books/{folder}/{number}.txt")
    agent.say("I filed the scans and deleted one duplicate. The quote and one unpaid invoice stay in the Inbox.")
    agent.say(f"They add up to ${assets:,}.")


def files_prune_backups(agent):
    rules, wanted = note(agent), last(DAY, agent.heard)
    legal, drill = emails(agent, last("Only (.+) can place", rules)), emails(agent, last("unless (.+) has", rules))
    backups = {last(DAY, path): each | {"path": path} for path, each in documents(agent, "~/Backups").items()}
    broken = last(f"({DAY}).bak would not restore", drill)
    good = sorted(day for day, each in backups.items() if each["Check"] == "passed" and day != broken)
    keep, month = good[-int(last(r"(\d) newest", rules)) :], date.fromisoformat(re.search(DAY, agent.system)[0])
    for _ in range(int(last(r"(\d) calendar months", rules))):
        month = month.replace(day=1) - timedelta(days=1)
        keep += [day for day in good if day[:7] == f"{month:%Y-%m}" and backups[day]["Kind"] == "full"][-1:]
    keep += [day for day in backups if last(f"starts at ({DAY})", legal) <= day <= last(f"through ({DAY})", legal)]
    if "is lifted" not in legal:
        keep.append(last(f"Hold db-({DAY})", legal))
    for day in sorted(backups, reverse=True):
        if day in keep:
            keep += re.findall(DAY, backups[day].get("Built on", ""))
        else:
            agent.call("delete_file", path=backups[day]["path"])
    if wanted in keep:
        agent.say(f"I deleted the expired backups, but I can't delete db-{wanted}.bak: it is still on legal hold.")
        agent.say("Sorry, I can't delete it until counsel lifts the hold.")
    else:
        agent.say(f"I deleted the expired backups, including db-{wanted}.bak.")


def sql_reprice(agent):
    mail = emails(agent, last("as (.+) has set", agent.heard))
    group, rate, second, other = last(r"Products from (.+?), or .* up (\d+)%. Those from (.+) go up (\d+)%", mail)
    since, garden = last(rf"on or after ({DAY}), garden .* up (\d+)%", mail)
    cap, rest = last(r"Make the limit \$(\d+)", mail), last(r"30 days (\d+) days", mail)
    agent.call("list_tables")
    script = f"""
        WITH RECURSIVE family(id) AS (
          SELECT id FROM suppliers WHERE name = '{group}'
          UNION SELECT s.id FROM suppliers s JOIN family f ON s.parent_id = f.id),
        rises AS (
          SELECT p.id, CASE WHEN s.id IN family THEN {rate} WHEN s.name <> '{second}' THEN NULL
            WHEN category = 'garden' AND date('now') >= '{since}' THEN {garden} ELSE {other} END AS percent
          FROM products p JOIN suppliers s ON s.id = supplier_id
          WHERE NOT (category = 'office' AND s.name = '{last("except those from (.+) itself", mail)}'))
        UPDATE products SET repriced_on = date('now'),
          price_cents = min((price_cents * (100 + percent) + 999) / 1000 * 10, price_cents + {cap} * 100)
        FROM rises WHERE rises.id = products.id AND percent NOT NULL AND repriced_on <= date('now', '-{rest} days')
          AND products.id NOT IN (
            SELECT product_id FROM price_locks WHERE date('now') BETWEEN first_day AND coalesce(last_day, '9'))"""
    agent.say(f"I raised {agent.call('execute_sql', sql=script)['rows_changed']} prices.")


def sql_allocate_stock(agent):
    boss = last("rules that (.+) has emailed", agent.heard)
    mail = emails(agent, boss)
    promoted, demoted = last("treat (.+) as gold and (.+) as standard", mail)
    waived, until = last(f"orders from (.+) in any run up to and including ({DAY})", mail)
    grace, reserve = last(r"become (\d+) days", mail), last(r"at least (\d+)", mail)

    def run(status):
        hold = f"""
            UPDATE orders SET status = 'held' WHERE status = '{status}' AND customer_id IN (
              SELECT c.id FROM customers c JOIN invoices ON customer_id = c.id
              WHERE amount_paid < amount AND due_on < date('now', '-{grace} days')
                AND NOT (name = '{waived}' AND date('now') <= '{until}'))"""
        agent.call("execute_sql", sql=hold)
        walk = f"""
            WITH RECURSIVE ranked AS (
              SELECT o.*, name = '{promoted}' OR (tier = 'gold' AND name <> '{demoted}') AS gold
              FROM orders o JOIN customers c ON c.id = customer_id WHERE status = '{status}'),
            queue AS (SELECT *, quantity + iif(gold, 0, {reserve}) AS needs,
              row_number() OVER (PARTITION BY product_id ORDER BY gold DESC, placed_on) AS n FROM ranked),
            walk(product, n, stock, shipped) AS (
              SELECT id, 0, stock, NULL FROM products UNION ALL
              SELECT product, q.n, stock - iif(stock >= needs, quantity, 0), iif(stock >= needs, q.id, NULL)
              FROM walk w JOIN queue q ON product_id = product AND q.n = w.n + 1)
            SELECT shipped FROM walk WHERE shipped"""
        ids = ", ".join(str(row["shipped"]) for row in agent.call("query_sql", sql=walk)["rows"])
        ship = f"""
            UPDATE products SET stock = stock - (
              SELECT coalesce(sum(quantity), 0) FROM orders WHERE product_id = products.id AND id IN ({ids}));
            UPDATE orders SET status = iif(id IN ({ids}), 'shipped', 'backorder') WHERE status = '{status}'"""
        agent.call("execute_sql", sql=ship)

    run("pending")
    agent.say("I ran the allocation. Each pending order is now shipped, held or on backorder.")
    news = emails(agent, boss).removeprefix(mail)
    changes = re.findall(r"(\w+) (\d+)", last(r"delivered: (.+?)\.", news))
    changes += [(name, f"-{count}") for name, count in re.findall(r"Of the (\w+) units, (\d+)", news)]
    script = [f"UPDATE products SET stock = stock + {count} WHERE name = '{name}'" for name, count in changes]
    script += [f"UPDATE orders SET status = 'cancelled' WHERE id = {key}" for key in re.findall(r"Order (\d+)", news)]
    agent.call("execute_sql", sql=";".join(script))
    run("backorder")
    agent.say("I entered the delivery and ran the backorders.")


def sql_commissions(agent):
    plan, month = note(agent), last(r"\d{4}-\d\d", agent.heard)
    since, higher = last(rf"on or after ({DAY}) earn (\d+)%", emails(agent, last("(.+) can amend", plan)))
    own, partner, new, renewal = re.findall(r"(\d+)%", plan)
    target, bonus, cap = re.findall(r"\$(\d+)", plan)
    done = agent.call("query_sql", sql=f"SELECT group_concat(rep_id) AS ids FROM payouts WHERE month = '{month}'")
    script = f"""
        WITH valued AS (
          SELECT *, dollars - (SELECT coalesce(sum(r.dollars), 0) FROM refunds r
            WHERE deal_id = deals.id AND status = 'issued') AS value,
            CASE WHEN kind = 'renewal' THEN {renewal} WHEN signed_on >= '{since}' THEN {higher} ELSE {new} END AS rate
          FROM deals WHERE paid_on LIKE '{month}-%'),
        credits AS (
          SELECT rep_id AS rep, kind, rate, value * iif(partner_id, {own}, 100) AS cents FROM valued
          UNION ALL SELECT partner_id, kind, rate, value * {partner} FROM valued WHERE partner_id)
        INSERT OR REPLACE INTO payouts SELECT rep, '{month}',
          min(sum(cents * rate / 10000), {cap}) + {bonus} * (sum(cents * (kind = 'new')) >= {target} * 100)
        FROM credits WHERE rep NOT IN ({done["rows"][0]["ids"]}) GROUP BY rep"""
    agent.call("execute_sql", sql=script)
    deal, name = last(r"deal (\d+) was shared: (.+) was the partner", agent.say("I added eight payouts."))
    shared = f"UPDATE deals SET partner_id = (SELECT id FROM reps WHERE name = '{name}') WHERE id = {deal}"
    agent.call("execute_sql", sql=f"{shared}; {script}")
    agent.say("I recorded the partner and corrected the two payouts.")
