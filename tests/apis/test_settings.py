import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import ToolError

SWITCHES = ("set_airplane_mode", "set_wifi", "set_mobile_data", "set_location_services", "set_low_battery_mode")


def allows(check):
    try:
        check()
    except ToolError:
        return False
    return True


@pytest.mark.parametrize(
    ("state", "check", "advice"),
    [
        ({"airplane_mode": True}, "require_network", "airplane mode off"),
        ({"wifi": False, "mobile_data": False}, "require_network", "Turn one of them on"),
        ({"wifi": False, "low_battery_mode": True}, "require_network", "low-battery mode off"),
        ({"location": False}, "require_location", "Turn them on"),
        ({"low_battery_mode": True}, "require_location", "low-battery mode off"),
    ],
)
def test_a_refusal_says_what_to_switch(device, state, check, advice):
    app = device("settings", data={"settings": {"device": state}}).world.app("settings")
    with pytest.raises(ToolError, match=advice):
        getattr(app, check)()


def test_a_mode_bars_the_switches_that_it_overrides(device):
    phone = device("settings")
    assert not phone.set_airplane_mode(on=True)["online"]
    assert "airplane" in phone.refused("set_wifi", on=True)
    assert "airplane" in phone.refused("set_mobile_data", on=True)
    phone.set_airplane_mode(on=False)
    assert not phone.set_low_battery_mode(on=True)["location_available"]
    assert "low-battery" in phone.refused("set_location_services", on=True)
    assert "low-battery" in phone.refused("set_mobile_data", on=True)
    phone.set_low_battery_mode(on=False)
    assert phone.world.changes() == []


def test_either_connection_keeps_the_phone_online(device):
    phone = device("settings")
    assert phone.set_wifi(on=False)["online"]
    assert not phone.set_mobile_data(on=False)["online"]
    assert phone.set_wifi(on=True)["online"]


def test_sound_and_screen_are_set_apart_from_each_other(device):
    phone = device("settings")
    phone.set_do_not_disturb(on=True)
    phone.set_ringer_mode(mode="vibrate")
    phone.set_screen_brightness(percent=15)
    shown = phone.get_settings()["settings"]
    assert (shown["do_not_disturb"], shown["ringer"], shown["brightness"]) == (True, "vibrate", 15)
    assert "100" in phone.refused("set_screen_brightness", percent=101)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(SWITCHES), st.booleans()), max_size=10))
def test_the_status_always_agrees_with_what_other_apps_are_told(device, calls):
    phone = device("settings")
    app = phone.world.app("settings")
    for name, on in calls:
        phone.world.call(name, {"on": on})
        status = phone.get_settings()
        assert status["online"] == allows(app.require_network)
        assert status["location_available"] == allows(app.require_location)
