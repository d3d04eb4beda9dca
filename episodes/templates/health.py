from datetime import datetime

from sandbox.generate.template import Request, Slot, Stage, Value, derive, template

_ACTIVITIES = {
    "walk": ["walking"],
    "run": ["running"],
    "cycle": ["cycling", "biking"],
    "swim": ["swimming"],
    "yoga": ["yoga"],
    "strength": ["strength training", "weight lifting"],
}


@template("health")
def log_water(s: Stage) -> Request:
    amounts = {ml: [f"{ml} ml", f"{ml}ml"] for ml in (150, 200, 250, 300, 330, 350, 400, 450, 500, 600, 750)}
    first = s.slot("amount", amounts, "How much water?", asks=["much", "amount", "ml"], noun="amount")

    def gold(amount: Slot) -> None:
        s.mention("water", s.call("log_health_metric", metric="water", amount=amount, unit="ml"))

    def amend(amount: Slot) -> None:
        total = derive(s.topic.value["total"] - first.value + amount.value, s.topic["total"], amount)
        s.call("log_health_metric", metric="water", amount=total, unit="ml", replace=True)

    say = [
        "Log [{amount} of|some] water",
        "(Just|I just) (drank|had) [{amount} of|some] water, log it",
        "Add [{amount}|what I just drank] to (my|today's) water (intake|log)",
        "Track [{amount} of|more] water for today",
    ]
    return Request(say, gold, amend=amend, only_by=["log_health_metric"], reply="Logged.")


@template("health")
def took_vitamin(s: Stage) -> Request:
    names = [each.name for each in s.app("health").medications if each.name.startswith("Vitamin")]
    options = {name: [f"my vitamin {name.split()[1]}", f"my {name}"] for name in names}
    s.slot("vitamin", options, "Which one?", asks=["which", "name", "medication"], vague="one of my vitamins")
    s.time(first=6, last=8, step=10)

    def gold(vitamin: Slot, time: Slot) -> None:
        row = s.call("list_medications").one(name=vitamin)
        taken = derive(datetime.combine(s.now.date(), time.value), time)
        s.mention("dose", s.call("log_medication_dose", medication_id=row["id"], taken=taken))

    def amend(vitamin: Slot, time: Slot) -> None:
        s.call("delete_health_record", record_id=s.topic["id"])
        gold(vitamin, time)

    say = [
        "(Took|I took) [{vitamin}|a pill] today at {time}, log it",
        "(Log|Record) that I took [{vitamin}|a pill] this morning at {time}",
        "Mark [{vitamin}|a pill] as taken today at {time}",
    ]
    return Request(say, gold, amend=amend, again=["vitamin"], only_by=["log_medication_dose"], reply="Logged.")


@template("health")
def steps_on(s: Stage) -> Request:
    s.day(first=-4, last=-1)

    def gold(day: Slot) -> Value:
        return s.call("get_health_summary", metric="steps", start=day, end=day)["days"][0]["amount"]

    say = [
        "How many steps (do I have|did I log) for [{day}|one day this past week]?",
        "What was my step count for [{day}|a certain day]?",
        "(Steps|Step count) for {day}?",
    ]
    return Request(say, gold, again=["day"], only_by=["get_health_summary"], reply="You took {answer} steps.")


@template("health", split="test")
def log_workout(s: Stage) -> Request:
    s.slot("activity", _ACTIVITIES, "What kind of exercise?", asks=["kind", "type", "activity", "exercise"])
    lengths = {n: [f"{n} minutes", f"{n} min"] for n in range(15, 80, 5)} | {60: ["60 minutes", "an hour"]}
    s.slot("length", lengths, "For how long?", asks=["long", "minutes", "duration"], noun="duration")
    s.day(first=-5, last=-1)

    def gold(activity: Slot, length: Slot, day: Slot) -> None:
        s.require(not s.app("health").workouts.where(day=day.value, activity=activity.value))
        s.mention("workout", s.call("log_workout", activity=activity, minutes=length, day=day))

    def amend(activity: Slot, length: Slot, day: Slot) -> None:
        s.call("delete_health_record", record_id=s.topic["id"])
        gold(activity, length, day)

    say = [
        "Log [{length} of|some] [{activity}|exercise] for {day}",
        "(Log|Record) a workout for {day}[, {activity}][, {length}]",
        "Forgot to log [{activity}|a workout] for {day}[, {length}]. Add it",
    ]
    return Request(say, gold, amend=amend, again=["day"], only_by=["log_workout"], reply="It's logged.")


@template("health", split="test")
def distance_run(s: Stage) -> Request:
    s.day(first=-6, last=-3)

    def gold(day: Slot) -> Value:
        found = s.call("list_workouts", activity="run", start=day)
        distances = [row["km"] for row in found.rows() if row.value.get("km")]
        return derive(found.value["total_km"], *distances)

    say = [
        "How many km (did I run|have I run) from {day} through today?",
        "Total km of my runs from {day} (to today|until now), inclusive?",
        "Add up my running distance in km, starting with {day}",
    ]
    return Request(say, gold, only_by=["list_workouts"], reply="You ran {answer} km.")
