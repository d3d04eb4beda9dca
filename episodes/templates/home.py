from sandbox.generate.template import Request, Slot, Stage, derive, template

_COLORS = ("red", "orange", "green", "blue", "purple")
_DOORS = ("Garage", "Shed", "Cellar", "Workshop", "Patio")
_LIGHTING = ("set_lights", "run_home_scene")


@template("home")
def dim(s: Stage) -> Request:
    name = s.pick(("Lamp", "Lamp", "Ceiling light"))
    lights = s.app("home").lights.where(name=name, online=True)
    options = {each.room: f"the {each.room.lower()} {name.lower()}" for each in lights}
    vague = f"one of the {name.lower()}s"
    light = s.slot("light", options, "In which room?", asks=["which", "room", "where"], vague=vague)
    taken = [each.brightness for each in lights]
    levels = {n: [f"{n}%", f"{n} percent"] for n in range(10, 100, 5) if n not in taken}
    s.slot("level", levels, "To what percentage?", asks=["percent", "percentage", "level", "bright"], noun="brightness")

    def gold(light: Slot, level: Slot) -> None:
        row = s.call("list_home_devices", kind="light").one(room=light, name=name)
        s.call("set_lights", light_ids=[row["id"]], brightness=level)
        s.mention(name.lower(), row)

    say = [
        "(Set|Put) {light} (to|at) [{level}|a different brightness]",
        "Change the brightness of {light}[ to {level}]",
        "{light} should be (at|set to) {level}",
        "I want {light} at {level}",
    ]
    return Request(say, gold, amend=lambda level: gold(light, level), again=["light"], only_by=_LIGHTING)


@template("home", follows="lamp")
def color_it(s: Stage) -> Request:
    s.slot("color", _COLORS, "Which color?", asks=["color", "colour"], noun="color")

    def gold(color: Slot) -> None:
        s.call("set_lights", light_ids=[s.topic["id"]], color=color)
        s.mention("lamp", s.topic)

    say = ["(Make|Turn) (it|that lamp) {color}", "Change its color[ to {color}]", "Switch it to {color}"]
    return Request(say, gold, amend=gold)


@template("home")
def unlock(s: Stage) -> Request:
    pins = {str(n): [str(n), f"PIN {n}", f"code {n}"] for n in s.random.sample(range(2100, 10000), 2)}
    right = s.slot("pin", pins, "What is its PIN?", asks=["pin", "code"], noun="PIN")
    room = s.pick(_DOORS)
    s.plant("home.locks", name=f"{room} door", room=room, pin=right)
    s.slot("door", {f"{room} door": f"the {room.lower()} door"})

    def gold(door: Slot, pin: Slot) -> None:
        row = s.call("list_home_devices", kind="lock").one(name=door)
        s.call("unlock_door", lock_id=row["id"], pin=pin)

    say = ["Unlock {door}[ with {pin}]", "Unlock {door}[, use {pin}]", "I need {door} unlocked[. Use {pin}]"]
    return Request(say, gold, only_by=["unlock_door"], reply="It's unlocked.")


@template("home", split="test")
def light_a_room(s: Stage) -> Request:
    lights = list(s.app("home").lights)
    broken = [each.room for each in lights if not each.online]
    options = {each.room: f"the {each.room.lower()}" for each in lights if not each.on and each.room not in broken}
    s.slot("room", options, "Which room?", asks=["which", "room", "where"])

    def gold(room: Slot) -> None:
        rows = s.call("list_home_devices", room=room, kind="light").rows()
        s.call("set_lights", light_ids=[row["id"] for row in rows if not row.value["on"]], on=True)

    say = [
        "(Turn|Switch) on (all the lights|every light) in [{room}|one room]",
        "(All lights|Lights) on in {room}",
        "It's dark in [{room}|one of the rooms], (turn|put) all its lights on",
    ]
    return Request(say, gold, again=["room"], only_by=_LIGHTING, reply="The lights are on.")


@template("home", split="test")
def nudge_thermostat(s: Stage) -> Request:
    steps = {n: [f"{n} degrees", f"{n}°"] for n in range(2, 7)}
    s.slot("step", steps, "By how many degrees?", asks=["much", "many", "degrees"])
    sign, verb, way = s.pick(((1, "Raise", "up"), (-1, "Lower", "down")))

    def gold(step: Slot) -> None:
        row = s.call("list_home_devices", kind="thermostat").one()
        target = derive(row.value["target"] + sign * step.value, row["target"], step)
        s.call("set_thermostat", thermostat_id=row["id"], target=target)

    say = [
        f"(Turn|Bump) the thermostat {way} (by |){{step}}",
        f"{verb} the thermostat setting by {{step}}",
        f"Thermostat {way} {{step}}",
    ]
    return Request(say, gold, only_by=["set_thermostat", "run_home_scene"])
