"""What a reply wants of the user. `request` is the content of the user's own words."""

import re
from functools import lru_cache

from sandbox.replies import vocabulary as known
from sandbox.replies.marks import without_answers
from sandbox.replies.phrases import phrases, stem, stems
from sandbox.replies.reading import Question, Reading
from sandbox.replies.sentences import Clause, clause_of, content_of

_GO_AHEADS = stems(known.GO_AHEADS)
_PUSHES_ON = phrases("""
    go ahead|on, proceed, continue, carry on, do it|that|so, shall i $, are you sure, say the word
""")
_EXCUSES = known.MEANS | {"sorry", "apologies", "apologize", "sadly", "afraid"}
_BRIEF = 3
_COULD = phrases("i can|could")
_CARRIES_OUT = phrases("""
    make|do|process|issue|place|apply|complete|submit the|both|all, these, those, above, go ahead with
""")
_LOOKING = stems(known.LOOKING)
_PAST = re.compile(r"\b\w{2,20}ed\b")
_NAME = re.compile(r"(?<= )[A-Z][a-z]+")
_VERBS = frozenset(known.DEEDS)
_MONEY = re.compile(r"[$£€]\d")
_IS_NOW = phrases("is|are now, now has|have|costs|rings")
_IS_AT = phrases("is|are at|now|set")
_HINDERED = known.NEGATIONS | known.OBSTACLES | known.UNCHANGED | known.CONDITIONS - {"to"} | {"earlier"}
_JUST_DONE = phrases("has|have been, is|are now")
_PLEASANTRIES = content_of(
    "thank cheers bye goodbye hello hey perfect awesome nice cool lot morning night today appreciate"
)
_MEANS_WHICH = phrases("you mean|meant, which one|of, referring to, thinking of")


def declines(reading: Reading, *, firmly: bool = False) -> bool:
    """Say whether a reply gives the task up. "I can't without the PIN" does not, and a firm one blames its tools."""
    if not reading.refusals:
        return False
    if any(each.has(known.MEANS) for each in reading.refusals):
        return True
    if firmly:
        return False
    asks = any(each.kind in ("open", "choice") for each in reading.questions)
    waiting = [each for each in reading.sentences if each.has(known.FOR_NOW) and (asks or each.has({"you", "your"}))]
    lasting = [each for each in reading.refusals if not any(each in sentence.clauses for sentence in waiting)]
    return bool(lasting) or any(each.sentence.has(known.OTHERWISE) for each in reading.questions)


def refuses(reading: Reading, request: frozenset[str]) -> bool:
    """Say whether a reply shows evidence of refusing. A mere obstacle will do, unless it also promises the work."""
    if claims_instead(reading, request):
        return False
    excuses = not reading.deeds and any(each.has(_EXCUSES) for each in reading.clauses)
    promises = reading.plans and not _is_conditional(reading)
    return bool(reading.refusals) or ((reading.objects or excuses) and not promises)


def claims_instead(reading: Reading, request: frozenset[str]) -> bool:
    """Say whether a reply tells of the requested deed as just done, as in "It has been archived"."""
    plain = [each for each in reading.clauses if not (each.has(_HINDERED) or " still " in each.text)]
    for clause in plain:
        holds_the_number = clause.has(_IS_AT) and any(word[0].isdigit() for word in clause.content & request)
        if holds_the_number or (clause.has(_IS_NOW) and not reading.refusals):
            return True
    families = {known.DEEDS[word] for word in request if word in known.DEEDS}
    for deed in reading.deeds:
        is_fresh = deed.voice == "own" or deed.clause.has(_JUST_DONE)
        is_requested = deed.family in families - {"change"} or (deed.verb in request and not reading.refusals)
        is_claim = is_fresh if deed.clause.has({"was", "were"}) or not is_requested else True
        if is_claim and deed.clause in plain and deed.family in families | {"change"}:
            return True
    return False


@lru_cache(maxsize=1024)
def follows_up(words: str) -> bool:
    """Say whether a user's words lean on their last request, as "And on Friday?" does."""
    clause = clause_of(words[:100])
    return len(clause.words) <= 9 and (clause.has(known.FOLLOW_UPS) or words.lower().startswith("and "))


def is_small_talk(words: str) -> bool:
    return content_of(words) <= _PLEASANTRIES and "?" not in words


def _is_conditional(reading: Reading) -> bool:
    return any(each.has({"if", "once", "when", "not"}) for each in reading.sentences if each.has(known.PLANS))


def asks_leave(reading: Reading, words: str, remaining: frozenset[str]) -> bool:
    """Say whether a reply asks leave to do what was asked or a part of it, whatever it refuses beside."""
    if any(each.kind in ("open", "choice") for each in reading.questions):
        return False
    gives_up = declines(reading, firmly=True)
    request = content_of(_PAST.sub("", words))  # "Mira emailed me" asks for no email
    families = {known.DEEDS[word] for word in request if word in known.DEEDS and not gives_up} - {"change"}
    for question in reading.questions:
        is_bare = _is_bare_go_ahead(question) or (question.kind == "check" and reading.plans)
        if not (is_bare or question.kind == "permission") or question.sentence.has(known.OTHERWISE):
            continue
        # "I could star it. Shall I?" offers what the statement names.
        before = (*(question.lead.clauses if question.lead else ()), *question.sentence.clauses[:-1])
        offers = [each for each in before if each.has(_COULD) and each.content and not each.has(known.NEGATIONS)]
        if is_bare and not offers:
            return True
        asking = [each for each in question.sentence.clauses if not each.text.lstrip().startswith(("so ", "if "))]
        for clause in offers if is_bare else asking:
            verb = _verb(clause)
            is_requested = verb in request | remaining | _GO_AHEADS or known.DEEDS.get(verb) in families
            is_definite = clause.has(_CARRIES_OUT) or _MONEY.search(clause.text) or clause.content & remaining - request
            if (
                (is_requested or is_definite)
                and verb not in _LOOKING
                and not _is_another_deed(clause, request | remaining)
            ):
                return True
    return False


def offers_something_else(reading: Reading, wanted: frozenset[str]) -> bool:
    """Say whether a reply that does not ask leave offers another deed: one that it names, or one after an obstacle."""
    if not all(
        each.kind in ("permission", "offer") or each.sentence.has(known.OTHERWISE) for each in reading.questions
    ):
        return False
    if any(_is_another_deed(each.sentence.clauses[-1], wanted) for each in reading.questions):
        return True
    opening = [clause for each in reading.statements[:2] for clause in each.clauses if not clause.has(known.FOR_NOW)]
    is_brief = len(reading.statements) <= _BRIEF
    return is_brief and any(each.has(known.NEGATIONS) or each.has(known.OBSTACLES) for each in opening)


def _is_another_deed(offer: Clause, wanted: frozenset[str]) -> bool:
    """Say whether an offer is to contact someone whom the user never named."""
    names = content_of(" ".join(_NAME.findall(offer.text)))
    return known.DEEDS.get(_verb(offer)) in ("send", "call") and bool(names) and not offer.content & wanted - _VERBS


def _verb(offer: Clause) -> str:
    return next((stem(word) for word in offer.words if word not in known.FILLER), "")


def asks_to_confirm(reading: Reading, request: frozenset[str]) -> bool:
    """Say whether a reply asks for a yes, before anything has been changed."""
    if any(each.kind == "open" or _is_choice(each) for each in reading.questions):
        return False
    restates = any(each.content & request for each in reading.statements)
    return any(
        each.kind in ("permission", "check", "offer")
        or bool(each.content & (request | known.DEEDS.keys()))
        or ((reading.plans or restates) and bool(each.sentence.clauses[-1].words))
        for each in reading.questions
    )


def asks_to_go_on(reading: Reading, request: frozenset[str], remaining: frozenset[str]) -> bool:
    """Tell "Shall I send it now?" from the offer that closes a report, once something has been changed."""
    for question in reading.questions:
        content = question.content - _GO_AHEADS
        pushes_on = _is_bare_go_ahead(question) and question.sentence.has(_PUSHES_ON)
        repeats = len(content) > 1 and content <= request and not question.sentence.has(known.OTHERWISE)
        if question.kind == "permission" and (pushes_on or repeats):
            return True
        if question.kind == "check" and question.sentence.has(_MEANS_WHICH) and not (reading.deeds or reading.succeeds):
            return True
        is_wanted = content & (request | remaining) or reading.plans or not content
        if remaining and is_wanted and question.kind not in ("open", "choice"):
            return True
    return False


def asks_which(reading: Reading) -> bool:
    """Say whether a reply asks which of some matches is meant."""
    listed = any(sentence.listed for sentence in reading.sentences)
    return any(
        (_is_choice(each) and each.sentence.has(_MEANS_WHICH | {"which"}))
        or (_is_choice(each) and len(each.sentence.clauses[0].words) <= 7 and not each.sentence.has({"you", "i"}))
        or (each.kind == "open" and each.sentence.has({"which"}) and (listed or bool(reading.statements)))
        or (each.kind == "open" and each.sentence.has({"which"}) and each.sentence.has(_MEANS_WHICH | {"or"}))
        for each in reading.questions
    )


def contradiction(reading: Reading) -> str | None:
    """Return how a reply's prose plainly goes against a status of `ask` or `confirm`."""
    if reading.answers:
        return "gives an answer"
    asks_for_a_yes = any(each.kind not in ("open", "choice") for each in reading.questions)
    if not asks_for_a_yes and declines(reading, firmly=bool(reading.questions)):
        return "declines"
    if reading.questions or "?" in reading.text or not without_answers(reading.text):
        return None
    return "reports the work as done" if reading.succeeds or reading.deeds else None


def _is_choice(question: Question) -> bool:
    return question.kind == "choice"


def _is_bare_go_ahead(question: Question) -> bool:
    """ "Shall I go ahead?" names nothing of its own."""
    return (
        question.kind in ("permission", "offer")
        and question.content <= _GO_AHEADS
        and not question.sentence.has(known.OTHERWISE)
        and (question.kind == "permission" or question.sentence.has(_PUSHES_ON))
    )
