from datetime import timedelta
from decimal import Decimal

from sandbox.generate.template import Request, Slot, Stage, Value, derive, either, template

_SHOPS = ("Alder Bakery", "Juniper Deli", "Harbor Fuel", "Lantern Cinema", "Copper Hardware", "Willow Florist")


def dollars(s: Stage, name: str, amounts: range, ask: str) -> Slot:
    options = {each: [f"${each}"] * 4 + [f"{each} dollars", f"{each} bucks"] for each in amounts}
    return s.slot(name, options, ask, asks=["much", "amount"], noun=name)


@template("wallet", "contacts")
def pay(s: Stage) -> Request:
    asking = [each.contact for each in s.app("wallet").requests.where(direction="incoming", status="open")]
    s.person(ask="Who should I pay?", among=lambda contact: contact.id not in asking)  # or the amount would be known
    dollars(s, "amount", range(5, 150), "How much?")

    def gold(who: Slot, amount: Slot) -> None:
        s.call("send_money", to=s.contact(who)["id"], amount=amount)

    say = [
        "(Send|Pay) [{who}|someone] [{amount}|some money]",
        "(Send|Transfer) [{amount}|some money][ to {who}]",
        "Pay {who} back[ {amount}]",
        "I owe {who} [{amount}|money], (send it|please pay it|can you send it over?)",
        "Make a payment[ of {amount}][ to {who}]",
    ]
    return Request(say, gold, again=["who"], only_by=["send_money", "answer_money_request"], reply="The money is sent.")


@template("wallet")
def answer_request(s: Stage) -> Request:
    names = [each.name for each in s.app("wallet").requests.where(direction="incoming", status="open")]
    firsts = list(dict.fromkeys(name.split()[0] for name in names))
    vague = f"{firsts[0]}'s" if len(firsts) == 1 else ""
    ask = f"Which {firsts[0]} do you mean?" if vague else "Whose request?"
    s.slot("whose", {name: f"{name}'s" for name in names}, ask, asks=["whose", "which"], vague=vague)
    answer = s.pick(("pay", "decline"))

    def gold(whose: Slot) -> None:
        row = s.call("list_money_requests").one(name=whose, direction="incoming", status="open")
        s.call("answer_money_request", request_id=derive(row["id"], whose), answer=answer)

    say = {
        "pay": ["Pay {whose} (money |payment |)request", "(Accept|Approve|Settle) {whose} request for money"],
        "decline": ["(Decline|Reject|Turn down) {whose} (money|payment) request", "Say no to {whose} money request"],
    }
    only_by = ["answer_money_request", "send_money"]
    return Request(say[answer], gold, only_by=only_by, reply="It's paid." if answer == "pay" else "It's declined.")


@template("wallet")
def spent_since(s: Stage) -> Request:
    wallet, today = s.app("wallet"), s.now.date()
    card = next(iter(wallet.cards.where(default=True)))
    shops = s.random.sample(_SHOPS, 2)
    for shop in shops:
        # None falls on a day that can be asked about, so it does not matter whether "since" includes it.
        for ago in (*s.random.sample(range(1, 8), s.random.randint(2, 3)), s.pick(range(19, 40))):
            paid = {"day": today - timedelta(days=ago), "amount": f"-{s.pick(range(450, 6000, 5)) / 100:.2f}"}
            s.plant("wallet.transactions", party=shop, account=card.account, card=card.id, **paid)
    s.slot("shop", shops)
    s.day("since", -18, -8)

    def gold(shop: Slot, since: Slot) -> Value:
        found = s.call("list_transactions", query=shop, since=since)
        total = derive(f"{-Decimal(str(found['sum'].value)):.2f}", found["items"])
        return either(total, found["sum"])

    say = [
        "How much (have I spent|did I spend) at {shop} since {since}?",
        "(Total|What's my total) spend at {shop} since {since}?",
        "Add up my {shop} (charges|purchases) since {since}",
        "What have I paid {shop} since {since}, (in total|all together)?",
    ]
    return Request(say, gold, again=["shop"], only_by=["list_transactions"], reply="You spent ${answer}.")


@template("wallet", split="test")
def move_money(s: Stage) -> Request:
    source, target = s.random.sample(("Checking", "Savings"), 2)
    s.slot("source", {source: source.lower()})
    s.slot("target", {target: target.lower()})
    dollars(s, "amount", range(20, 900, 5), "How much?")

    def gold(source: Slot, target: Slot, amount: Slot) -> None:
        accounts = s.call("list_bank_accounts")
        ends = {"from_account_id": accounts.one(name=source)["id"], "to_account_id": accounts.one(name=target)["id"]}
        s.call("transfer_money", **ends, amount=amount)

    say = [
        "(Move|Transfer) [{amount}|some money] from {source} to {target}",
        "Put [{amount}|some money] into {target} from {source}",
        "Top up my {target} account from {source}[ with {amount}]",
        "Take [{amount}|money] out of {source} and put it in {target}",
    ]
    return Request(say, gold, only_by=["transfer_money"], reply="The money is moved.")
