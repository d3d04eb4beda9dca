from typing import Any

from sandbox.episodes.templates.messages import ON_LANDING, as_told, dictated
from sandbox.generate.template import Request, Slot, Stage, Value, derive, template


def _device(s: Stage) -> Any:
    return s.app("settings").device.row


@template("settings")
def brightness(s: Stage) -> Request:
    levels = {n: [f"{n}%", f"{n} percent"] for n in range(10, 101, 5) if n != _device(s).brightness}
    s.slot("level", levels, "To what percentage?", asks=["percent", "percentage", "level", "bright"], noun="brightness")

    def gold(level: Slot) -> None:
        s.call("set_screen_brightness", percent=level)

    say = ["(Set|Change) (the|my) screen brightness[ to {level}]", "Screen brightness to {level}"]
    return Request(say, gold, amend=gold, only_by=["set_screen_brightness"])


@template("settings")
def ringer(s: Stage) -> Request:
    modes = [mode for mode in ("ring", "vibrate", "silent") if mode != _device(s).ringer]
    s.slot("mode", modes, "Ring, vibrate or silent?", asks=["mode", "ring", "vibrate", "silent"])

    def gold(mode: Slot) -> None:
        s.call("set_ringer_mode", mode=mode)

    say = ["(Switch|Change) the ringer[ to {mode}]", "Put (my phone|the ringer) on {mode}"]
    return Request(say, gold, amend=gold, only_by=["set_ringer_mode", "set_do_not_disturb"])


@template("settings")
def battery(s: Stage) -> Request:
    say = ["How much battery (is left|do I have)?", "What's my (phone's |)battery (at|level)?", "Battery level?"]
    return Request(say, lambda: s.call("get_settings")["settings"]["battery"], reply="It's at {answer}%.")


@template("settings", "messages", "contacts")
def text_after_landing(s: Stage) -> Request:
    s.plant("settings.device", airplane_mode=True)
    s.person(ask="Who should I text?")
    dictated(s, ON_LANDING)

    def gold(who: Slot, words: Slot) -> None:
        s.call("set_airplane_mode", on=False)
        s.call("send_message", to=s.contact(who)["phone"], text=as_told(words))

    say = [
        "Just landed. Turn off airplane mode and text [{who}|someone][ {words}]",
        "Airplane mode off, then text {who} {words}",
    ]
    return Request(say, gold, last=True, reply="Airplane mode is off and the text is sent.")


@template("settings", split="test")
def dim(s: Stage) -> Request:
    steps = {n: f"{n} points" for n in range(5, _device(s).brightness - 5, 5)}
    s.slot("step", steps, "By how many points?", asks=["much", "many", "points"])

    def gold(step: Slot) -> None:
        level = s.call("get_settings")["settings"]["brightness"]
        s.call("set_screen_brightness", percent=derive(level.value - step.value, level, step))

    return Request(["(Lower|Turn down) the screen brightness by {step}"], gold, only_by=["set_screen_brightness"])


@template("settings", split="test")
def do_not_disturb(s: Stage) -> Request:
    on = not _device(s).do_not_disturb
    state = "on" if on else "off"

    def gold() -> None:
        s.call("set_do_not_disturb", on=on)

    say = [f"(Turn|Switch) {state} (Do Not Disturb|DND)", f"Do not disturb {state}"]
    return Request(say, gold, only_by=["set_do_not_disturb", "set_ringer_mode"])


@template("settings", split="test")
def is_it_silent(s: Stage) -> Request:
    s.slot("mode", ("vibrate", "silent"))

    def gold(mode: Slot) -> Value:
        ringer = s.call("get_settings")["settings"]["ringer"]
        return derive(ringer.value == mode.value, ringer)

    return Request(["Is (my|the) ringer (on|set to) {mode}?"], gold)
