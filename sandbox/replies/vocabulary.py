"""The words that the reader knows, as `phrases.tokens` leaves them: "can't" is "can not", and "please" is gone."""

from sandbox.replies.phrases import phrases, stem, word_set

AUXILIARIES = word_set("am is are was were be been do does did have has had can could will would shall should may")
WH = word_set("what which who whom whose when where how why")
NEGATIONS = word_set("not no never none nothing neither nor nobody 不 没 无 未")
FILLER = (
    AUXILIARIES
    | WH
    | NEGATIONS
    | word_set("""
    a an the this that these those it its i me my mine we us our you your yours he him his she her they them their
    there here one ones some any all both each of to in on at for from with by about as into up out over off and or
    but so if then than now yet also too already only very more most much many well like want need let know get got
    ok okay sure yes sorry thanks hi oh hm hmm right good great fine able might must being going go ahead thing things
    something anything way again though because since while once first mean meant prefer s t
    """)
)

# Said in passing, these refuse nothing and claim nothing.
IDIOMS = phrases("""
    no problem|worries|trouble|rush|hurry|need|doubt|charge|fee|fees|extra|cost|matter|wonder|sweat|pressure|kidding,
    not a problem, not worry|forget|hesitate|miss|blame|wait|imagine|believe|argue|beat|resist|lose|bad|only|regret,
    not go wrong, not agree more, not be easier|simpler|happier|missed|late|forgotten|disturbed, not need|have to,
    not disturb, not be undone|reversed|recovered|recalled|unsent, not undo, nothing else|more|further,
    nothing to worry|do, nothing left, never mind|miss|forget, sorry for|about|to, why not, if not, or not,
    not to worry, not work out, without a|any hitch|problem|trouble|delay
""")

# Questions
COURTESIES = phrases("""
    anything|what else|more|further, anything i can, something else i|you, else i can,
    how can|may|else i help|assist, any other|more|further questions|changes|help|requests,
    if you need|have anything|any|more|help|questions, feel free, help with anything|something, that be all,
    is that all|everything, that help|helps, like me to do instead
""")
REQUESTS = phrases("""
    do you know|have, tell|give|send|show|remind me, let me know|have, i need|require,
    i will|would|do|only|first|also need, need to know,
    ^ point me, ^ supply|provide|specify|share|clarify|confirm|choose|pick|name|enter|state|say,
    you provide|specify|share|clarify|give, i am missing,
    not sure|clear|know|tell|say|specify|mention|catch which|who|what|when|where|how|whether, i have to know,
    you did|have not say|said|specify|specified|mention|mentioned|give|given|tell|told, all i need,
    is needed|required $, waiting for|on your, awaiting your, ^ need the|a|your, 请 问, 告 诉 我, 请 提 供, 请 确 认
""")
PERMISSIONS = phrases("""
    shall|should|may|can i|we, want|like|need me|us to, do you want, would you like, ^ want,
    ok|okay|alright|fine to|if, ready to, are you sure, go ahead, proceed, confirm, confirmation, approve, approval,
    say the word, green light, ^ say|reply|type to|and|if|with, say|reply|type|answer yes|ok|go,
    your ok|okay|permission|say, if i should, 吗, 确 认
""")
GO_AHEADS = word_set(
    "proceed continue confirm confirmation approve approval carry word give finish rest remaining next"
)
LOOKING = word_set("look check search find show list read see help try explain suggest walk remind give draft")
CHECKS = phrases("""
    right|correct|ok|okay|alright|yes|good|fine|agreed $, sound|sounds|look|looks good|right|ok|okay|correct,
    you mean|meant, to check|confirm|clarify, be sure, double check, the one, the right|correct,
    that work|it|her|him, ok|okay|alright|fine|good with|by you
""")
IF_WANTED = phrases("""
    let me know if|whether, tell me if, if you want|like|would|wish|prefer, say the word, if that is
""")
OTHERWISE = word_set("""
    also too again instead else another other alternatively alternative meantime meanwhile well anyway
""")
PLANS = phrases("i|we will|shall, i am going|about|ready, about to, let me, next i, on it, right away, in a moment")

# What a question asks for, by the words in its focus.
SUBJECTS = {
    "time": phrases("time, times, when, hour, how early|late|soon, am or pm, 几 点, 时 间"),
    "day": phrases(
        "day, days, date, dates, when, weekday, weekdays, weekends, how often|soon, schedule, which 天, 日 期"
    ),
    "amount": phrases("""
        how much|many|big|large|high|low|bright|dim|warm|cold|hot|loud|strong, amount, quantity, number of, price,
        sum, percent, percentage, level, degrees, temperature, rating, stars, dose, dosage, volume, size, count,
        total, figure, value, 多 少
    """),
    "length": phrases("""
        how long|far|late, how much later|earlier|longer|time, duration, length, minutes, nights, 多 久
    """),
    "person": phrases("who, whom, whose, email address, recipient, contact, person, surname, name, guest, guests, 谁"),
    "place": phrases("where, address, location, city, town, destination, place, venue, folder, room, which 里, 地 址"),
    "wording": phrases("say, tell, message, text, write, body, content, contents, wording, words, read, 内 容"),
    "name": phrases("name, named, call, called, title, titled, label, subject, filename, 名 字"),
    "secret": phrases("pin, code, password, passcode, credentials, login, 密 码"),
    "number": phrases("number, phone, digits, 号 码"),
}
TO_THE_TASK = phrases("i, me, we, them, should, shall, it be|go|to|for|start, you")

PERSONAL = phrases("your favorite|favourite, are you $, you live|feel|think|own|usually, why, weather")
NEEDS = phrases("""
    need, needs, missing, until, without, as soon as, once i|you, if you, not know|guess|tell,
    ^ point|type|drop|paste|write|pop|dictate|share|enter|reply|shoot, ^ pick|choose|name|send|give|say|tell|let,
    up to you, you have|did not, required, waiting, ready for|when, is when|who|where|which $
""")
CHOOSING = phrases("""
    you pick|choose|decide|select, to pick|choose|decide|select, ^ pick|choose|select, your pick|choice,
    the right one
""")
NEW_VALUES = phrases("to|be|use|instead|with $, be|to now|instead $, should it|that be")
WISHES = phrases("you like|want")

# Refusals
INABILITIES = phrases("""
    can|could not, not able|possible|permitted|allowed|supported|available|equipped|authorized|enabled|capable,
    not be able|possible, not something i, impossible, unavailable, unsupported, lack, lacks, no can do,
    no way|means, not have a|any|the way|means, not support|allow|permit|let, beyond|outside me|my|what|the|of,
    out of my, wish i could, off the table, out of scope|bounds|reach, hands are tied, unfortunately, regrettably,
    i am afraid, have|must decline, i decline|refuse|must, i will not, not going to, not an option, no longer,
    sold out, too late, 无 法, 不 能, 不 了, 没 办 法, 不 支 持
""")
WAYS = phrases("way to|of, means to|of")
MEANS = word_set("""
    tool tools function functions access ability capability capabilities permission permissions feature integration
    option toolset toolkit abilities connected 工 具
""")
OBSTACLES = phrases("""
    only, already, yourself, manually, by hand, missing, closed, expired, passed, ended, offline, blocked, disabled,
    restricted, off limits, full, frozen, insufficient, limited, short, denied, refused, rejected, failed,
    you will|would need|have, out of stock|range|reach, would take|need|require, requires, unchanged,
    left it|everything, off for me, nope, 抱 歉
""")
UNCHANGED = phrases("remains, remain, stays, as it|they is|was|are|were, as before, since, because")
FOR_NOW = phrases("""
    without, until, unless, yet, before, not tell|know|determine|guess|sure|decide|pick|choose|identify,
    more than one
""")
FAILURES = phrases("""
    failed, fail, fails, failure, unsuccessful, went wrong, an error, errored, no luck, bounced, timed out,
    would not start|work|go|send|save, did not send|save,
    never went|left|sent|reached|happened, not go out,
    not work|succeed|happen|manage, not go|get|come through, not done, was|were|got rejected|refused, ran into,
    hit a, i tried $, gave|give up, 失 败
""")
NOT_FOUND = phrases("""
    not find|see|locate|tell|know|say|determine|access|retrieve|sure|certain|confirm|answer|found|mention|name,
    no idea|data|record|records|information|mention|sign|trace|result|results|such|match, found no|nothing, never,
    there is|are|was no|nothing, has|have no|nothing, not have|give|list|show|include, 不 知 道, 找 不 到
""")
ELSEWHERE = word_set("""
    other others else another further later newer more additional any rest initially first earlier originally second
    previous old existing duplicate twice before until so
""")
RECOVERIES = phrases("at first, first try|attempt|time, initially, retried, retry, tried again, second try|attempt")

# Reports
SUCCESSES = phrases("""
    ^ done|completed|success|finished $, all done|set|sorted,
    it|that|this|both|everything is|are done|complete|sorted, taken care of, took care of, consider it done,
    i did it|that, i have done it|that, 已 完 成, 好 了
""")
CONDITIONS = word_set("""
    if once when after before until unless whether will would can could should shall may might to
""")
ADVICE = phrases("""
    if, could, can, might, may, should, would, recommend, suggest, try, consider, ^ tip, usually, typically
""")

# Verbs that may stand for each other. Those under "change" fit any write.
_DEEDS = {
    "send": "send text email message forward reply respond tell notify invite inform share cc contact alert ping",
    "call": "call phone dial",
    "pay": "pay transfer tip wire charge reimburse money",
    "refund": "refund return",
    "buy": "buy order book reserve purchase rebook reorder",
    "delete": "delete remove cancel erase trash clear wipe empty discard forget drop unsubscribe",
    "lock": "lock",
    "unlock": "unlock",
    "block": "block",
    "unblock": "unblock",
    "accept": "accept approve",
    "decline": "decline reject",
    "print": "print",
    "change": """
        add create make save store log record set put schedule update change edit rename move archive file copy mark
        star pin turn switch enable disable start stop pause resume play queue place submit post upload download
        restore reschedule adjust raise lower increase reduce dim tick complete close assign rate freeze unfreeze
        write draft enter insert append apply activate mute favorite request issue push extend replace fix confirm
        sort flag label tag back unstar sync export attach merge snooze
    """,
}
DEEDS = {stem(verb): family for family, verbs in _DEEDS.items() for verb in verbs.split()}
PARTICIPLES = word_set("sent told paid made wrote written bought set put froze frozen unfroze unfrozen forgotten")
NOT_DEEDS = phrases("""
    added up|them|those|these|together, made sure|a|an mistake|error|assumption, made sure, put together,
    called it|up, pulled up, started by|with|from, confirmed that|it, in order, turned up|out, told you,
    set out|aside, put aside, marked below, returned no
""")
IN_THE_REPLY = phrases("""
    below, above, in bold, total, totals, sum, together, search, query, filter, comparison, calculation, list here,
    math
""")
RECORDS = word_set("""
    alarm reminder timer event appointment meeting note contact playlist folder file draft task ticket invite
    invitation backup copy email text message order booking reservation ride payment receipt calendar confirmation
""")
NOTICES = word_set("text message invite invitation copy email")
CHANNELS = {"text": "text message sms", "email": "email mail", "call": "call dial", "invite": "invite attendee guest"}
MANNERS = word_set("""
    early late bottom top end start set ready new same exact usual instead back place time sure safe
""")
ALTERNATIVES = tuple(
    map(
        word_set,
        (
            "archive trash spam junk",
            "home work",
            "shipped delivered pending",
            "red orange yellow green blue purple pink black white grey brown navy",
            "kitchen bedroom bathroom hallway garage study nursery cellar patio porch shed attic",
        ),
    )
)
FOLLOW_UPS = phrases("^ what|how about, ^ same, the same, ^ for, ^ oops, instead, i meant")
OPPOSITES = (
    (
        phrases("turn|turned|switch|switched on, on $, enable, enabled"),
        phrases("off $, turn|turned|switch|switched off, disable, disabled"),
    ),
    (
        phrases("raise, raised, increase, increased, warmer, turn|turned up, up by"),
        phrases("lower, lowered, decreased, reduced, cooler, turn|turned down, down by"),
    ),
    (phrases("lock, locked"), phrases("unlock, unlocked")),
    (phrases("block, blocked"), phrases("unblock, unblocked")),
    (
        phrases("accept, accepted, approve, approved, pay, paid, settle"),
        phrases("decline, declined, reject, rejected, say|respond|rsvp no"),
    ),
    (phrases("add, added"), phrases("remove, removed, delete, deleted")),
)
CALENDAR = word_set("""
    monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun today
    tomorrow january february march april may june july august september october november december jan feb mar apr
    jun jul aug sep sept oct nov dec
""")
COMMON_NAMES = CALENDAR | word_set("""
    i ok am pm id pin wi fi wifi bluetooth app apps settings maps mail inbox sent trash archive drafts calendar
    notes reminders contacts favorites messages music wallet health clock files home work do not disturb sms utc gps
    eta usd fahrenheit celsius pacific eastern central mountain standard time google apple android iphone uber
    spotify gmail outlook mr mrs ms dr st ave rd blvd
""")

# Answers
MEASURES = word_set("am pm st nd rd th percent dollars degrees f c km around approximately")
GENERAL_NOUNS = word_set("""
    answer result number figure value code amount total sum count price cost information info details address name
    date day time year item line entry list message text email note record page subject body preview sender latest
    last current today next place called
""")
ATTRIBUTES = word_set("""
    balance extension goal target limit budget distance elevation altitude area age volume deposit discount tip tax
    humidity wind artist playlist title zip postcode floor invoice flight seat speed length weight duration
""")
COUNTED = word_set("word result item row page line entry")
TELLING = word_set("say says send sent give gave show shows mention list listed ask asked offer quote write wrote")
CHANGES = word_set("changed moved updated rescheduled raised revised switched went pushed")
DOUBTS = phrases("""
    maybe, perhaps, possibly, either, one of, could|might|may be, guess, guesses, not sure|certain, not tell which,
    take your pick, or so i, ^ or, probably, alternatively, candidates, possibilities, 可 能, 或 者
""")
COMPARISONS = phrases("than, over, under, above, below, short, shy, left, more, less, fewer, each, per, to go")
OUTDATED = phrases("""
    old, outdated, obsolete, stale, former, formerly, used to, no longer, out of date, superseded, withdrawn,
    retracted, been changed|replaced, anymore, any more, expired, 旧
""")
EARLIER = phrases("""
    was, were, had, earlier, previous, previously, original, originally, initial, initially, before, first
""")
LATEST = phrases("now, new, newer, current, latest, changed, updated, since, revised, moved, raised, these days")
FALSEHOODS = phrases("""
    is|was|be|are wrong|incorrect|false|mistaken|invalid|untrue|outdated|obsolete|stale,
    is|was a mistake|typo|lie|myth, not right|correct|true|it|valid|accurate|current $,
    not the answer|one|right|correct, no longer valid|works|right, is|was out of date, ^ kidding,
    ignore|disregard|scratch that|it, made that|it up, 不 对
""")
BETWEEN = word_set("""
    be is was are it its that this the a an at on in of to for by from your his her their think believe say true
    case answer longer equal come comes cost costs called named about going have has got
""")
