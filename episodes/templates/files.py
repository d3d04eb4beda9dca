import re
from decimal import Decimal

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template, text

_FOLDERS = ("~/Documents/Archive", "~/Work", "~/Documents/Invoices", "~/Taxes", "~/Documents/Paid")
_NAMES = ("paid", "to-pay", "receipt", "repairs", "expenses", "for-taxes", "disputed", "reimburse")
_THINGS = (
    "sunscreen",
    "headphones",
    "toothpaste",
    "slippers",
    "sandals",
    "batteries",
    "earplugs",
    "sunglasses",
    "gloves",
)


def _invoices(s: Stage) -> dict[str, Decimal]:
    """Return the totals of the invoices in Downloads, by seller."""
    texts = (each.text or "" for each in s.app("files").entries if "/Downloads/" in each.path)
    found = (re.match(r"Invoice from (.+)\nTotal: \D?(.+)", each) for each in texts)
    return {match[1]: Decimal(match[2]) for match in found if match}


def _invoice(s: Stage, seller: Slot) -> Value:
    return s.call("grep_files", pattern=seller).one()["path"]


@template("files")
def file_invoice(s: Stage) -> Request:
    s.slot("seller", list(_invoices(s)), "Whose invoice?", asks=["whose", "which invoice", "from"])
    for path in (each.replace("~", s.app("files").disk.row.home) for each in _FOLDERS):
        if path not in s.app("files").entries:
            s.plant("files.entries", path=path)
    s.slot("folder", _FOLDERS, "To which folder?", asks=["folder", "where"], noun="folder")

    def gold(seller: Slot, folder: Slot) -> None:
        s.mention("file", s.call("move_file", source=_invoice(s, seller), destination=folder))

    def amend(folder: Slot) -> None:
        s.mention("file", s.call("move_file", source=s.topic["path"], destination=folder))

    say = [
        "Move [the invoice from {seller}|an invoice] from Downloads (to|into) [{folder}|another folder]",
        "(Find|Look for) {seller}'s invoice in my files and move it (to|into) [the folder {folder}|another folder]",
        "One of the scans in Downloads is [from {seller}|in the wrong place]. Move it[ into {folder}]",
        "Move {seller}'s invoice file into [{folder}|a different folder]",
    ]
    only_by = ["move_file", "copy_file", "write_file"]
    return Request(say, gold, amend=amend, again=["seller"], only_by=only_by, reply="I moved it.")


@template("files", follows="file")
def rename_it(s: Stage) -> Request:
    s.slot("name", [f"{name}.txt" for name in _NAMES], "What should it be called?", asks=["called", "name"])

    def gold(name: Slot) -> None:
        path = s.topic["path"]
        renamed = derive(f"{path.value.rpartition('/')[0]}/{name}", name)
        s.mention("file", s.call("move_file", source=path, destination=renamed))

    say = ["Rename (it|that file)[ to {name}]", "Change its name[ to {name}]", "Now call it {name}"]
    return Request(say, gold, amend=gold, reply="I renamed it.")


@template("files")
def add_to_list(s: Stage) -> Request:
    s.slot("thing", _THINGS, "What should I add?", asks=["what", "add", "item"], noun="item")

    def gold(thing: Slot) -> None:
        row = s.call("find_files", pattern="packing").one(lambda row: row["path"].endswith("/packing.txt"))
        s.call("append_to_file", path=row["path"], text=text(thing, thing))

    say = [
        "Add [{thing}|something] to (the end of |)packing.txt",
        "Put [{thing}|one more thing] at the (end|bottom) of my packing list file, not the old one",
        "Append [{thing}|a line] to packing.txt",
        "I forgot [{thing}|something] in packing.txt, add it at the end",
    ]
    only_by = ["append_to_file", "edit_file", "write_file"]
    return Request(say, gold, again=["thing"], only_by=only_by, reply="It's on the list.")


@template("files", split="test")
def invoice_total(s: Stage) -> Request:
    totals = _invoices(s)
    s.slot("seller", list(totals))

    def gold(seller: Slot) -> Value:
        return derive(str(totals[seller.value]), s.call("read_file", path=_invoice(s, seller))["text"])

    say = [
        "How much (is|was) {seller}'s invoice? It's in (my files|Downloads)",
        "What's the total on the invoice from {seller} in (my files|Downloads)?",
        "Check my scans, what did {seller} (charge|bill) me?",
        "Find {seller}'s invoice file and tell me the total",
    ]
    return Request(
        say, gold, again=["seller"], only_by=["read_file", "grep_files", "diff_files"], reply="It's ${answer}."
    )
