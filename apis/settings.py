"""The phone's switches, on which other apps depend."""

from typing import Annotated, Literal, TypedDict

from pydantic import Field

from sandbox import App, Row, Single, ToolError, tool

Percent = Annotated[int, Field(ge=0, le=100)]
Ringer = Literal["ring", "vibrate", "silent"]


class Device(Row):
    """A mode overrides the switches without moving them, so the order of switching leaves no trace."""

    airplane_mode: bool = False
    wifi: bool = True
    mobile_data: bool = True
    location: bool = True
    low_battery_mode: bool = False
    do_not_disturb: bool = False
    ringer: Ringer = "ring"
    brightness: Percent = 60
    battery: Percent = 80


class Status(TypedDict):
    settings: Device
    online: bool
    location_available: bool


class Settings(App):
    name = "settings"
    device: Single[Device]

    def require_signal(self) -> None:
        """Refuse the call unless the phone can send a text, which needs no data connection."""
        if self.device.row.airplane_mode:
            raise ToolError("The phone is in airplane mode. Turn airplane mode off first.")

    def require_network(self) -> None:
        """Refuse the call unless the phone is online."""
        self.require_signal()
        if self._online():
            return
        if self.device.row.mobile_data:
            raise ToolError(
                "The phone is offline: Wi-Fi is off, and low-battery mode pauses mobile data. "
                "Turn Wi-Fi on or low-battery mode off."
            )
        raise ToolError("The phone is offline: Wi-Fi and mobile data are off. Turn one of them on.")

    def require_location(self) -> None:
        """Refuse the call unless the phone knows where it is."""
        if not self.device.row.location:
            raise ToolError("Location services are off. Turn them on first.")
        if self.device.row.low_battery_mode:
            raise ToolError("Low-battery mode pauses location services. Turn low-battery mode off first.")

    @tool(read_only=True)
    def get_settings(self) -> Status:
        """Show the phone's switches, its battery level, and whether it is online and can find its location."""
        device = self.device.row
        located = device.location and not device.low_battery_mode
        return {"settings": device, "online": self._online(), "location_available": located}

    @tool
    def set_airplane_mode(self, on: bool) -> Status:
        """Turn airplane mode on or off. While it is on, texts, Wi-Fi and mobile data do not work.

        Args:
            on: True to turn it on, false to turn it off.
        """
        return self._switch(airplane_mode=on)

    @tool
    def set_wifi(self, on: bool) -> Status:
        """Turn Wi-Fi on or off. It cannot be turned on in airplane mode.

        Args:
            on: True to turn it on, false to turn it off.
        """
        if on:
            self.require_signal()
        return self._switch(wifi=on)

    @tool
    def set_mobile_data(self, on: bool) -> Status:
        """Turn mobile data on or off. It cannot be turned on in airplane mode or low-battery mode.

        Args:
            on: True to turn it on, false to turn it off.
        """
        if on:
            self.require_signal()
            self._require_power("Mobile data")
        return self._switch(mobile_data=on)

    @tool
    def set_location_services(self, on: bool) -> Status:
        """Let apps use the phone's location, or stop them. It cannot be turned on in low-battery mode.

        Args:
            on: True to turn it on, false to turn it off.
        """
        if on:
            self._require_power("Location services")
        return self._switch(location=on)

    @tool
    def set_low_battery_mode(self, on: bool) -> Status:
        """Turn low-battery mode on or off. While it is on, mobile data and location services are paused.

        Args:
            on: True to turn it on, false to turn it off.
        """
        return self._switch(low_battery_mode=on)

    @tool
    def set_do_not_disturb(self, on: bool) -> Status:
        """Turn Do Not Disturb on or off. It hides notifications, and is separate from the ringer.

        Args:
            on: True to turn it on, false to turn it off.
        """
        return self._switch(do_not_disturb=on)

    @tool
    def set_ringer_mode(self, mode: Ringer) -> Status:
        """Choose how the phone announces calls and texts.

        Args:
            mode: Whether it rings, only vibrates, or stays silent.
        """
        return self._switch(ringer=mode)

    @tool
    def set_screen_brightness(self, percent: Percent) -> Status:
        """Set the brightness of the phone's screen.

        Args:
            percent: From 0, the dimmest, to 100.
        """
        return self._switch(brightness=percent)

    def _switch(self, **fields: object) -> Status:
        self.device.update(**fields)
        return self.get_settings()

    def _online(self) -> bool:
        device = self.device.row
        return not device.airplane_mode and (device.wifi or (device.mobile_data and not device.low_battery_mode))

    def _require_power(self, what: str) -> None:
        if self.device.row.low_battery_mode:
            raise ToolError(f"{what} cannot be turned on in low-battery mode. Turn low-battery mode off first.")
