"""A smart home: lights, plugs, thermostats, locks and scenes, reached over the network."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, StringConstraints

from sandbox import (
    App,
    Denied,
    Exact,
    Id,
    InputError,
    Moment,
    Page,
    PageNumber,
    Ref,
    Row,
    Table,
    ToolError,
    paged,
    tool,
)
from sandbox.apis._text import folded
from sandbox.apis.settings import Settings

Kind = Literal["light", "plug", "thermostat", "lock"]
Mode = Literal["heat", "cool", "off"]
Color = Literal["warm", "daylight", "red", "orange", "green", "blue", "purple"]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
DeviceIds = Annotated[tuple[str, ...], Field(min_length=1, max_length=100)]


class Device(Row):
    id: Id
    name: str
    room: str
    online: bool = True


class Light(Device):
    on: bool = False
    brightness: Annotated[int, Field(ge=1, le=100)] | None = None
    """None for a light that cannot be dimmed."""
    color: Color | None = None
    """None for a light that cannot change colour."""


class Plug(Device):
    on: bool = False


class Thermostat(Device):
    unit: Literal["C", "F"] = "C"
    mode: Mode = "heat"
    target: float = 20
    temperature: float = 20


class Lock(Device):
    pin: Exact[str]
    locked: bool = True
    door_open: bool = False


class Unlocking(Row):
    """Locking a door again does not undo having opened it."""

    append_only = True
    id: Id
    lock_id: Ref[Lock]
    at: Moment


class SceneStep(Row):
    device_id: Ref[Row]
    on: bool | None = None
    brightness: Annotated[int, Field(ge=1, le=100)] | None = None
    color: Color | None = None
    mode: Mode | None = None
    target: float | None = None
    locked: Literal[True] | None = None
    """Never false, or a scene would open a door without its PIN."""

    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"device_id"}, exclude_none=True)


class Scene(Row):
    id: Id
    name: str
    steps: tuple[SceneStep, ...]


D = TypeVar("D", bound=Device)


class Home(App):
    name = "home"
    settings: Settings
    lights: Table[Light]
    plugs: Table[Plug]
    thermostats: Table[Thermostat]
    locks: Table[Lock]
    unlockings: Table[Unlocking]
    scenes: Table[Scene]

    def prepare(self) -> None:
        for scene in self.scenes:
            for step in scene.steps:
                tables = [table for table in self._tables().values() if step.device_id in table]
                if not tables:
                    raise InputError(f'the scene "{scene.name}" sets "{step.device_id}", which is no device of home.')
                if unknown := sorted(step.settings().keys() - vars(tables[0][step.device_id]).keys()):
                    raise InputError(
                        f'the scene "{scene.name}" sets {unknown[0]}, which {step.device_id} does not have.'
                    )

    @tool(read_only=True)
    def list_home_devices(
        self, room: Name | None = None, kind: Kind | None = None, page: PageNumber = 1
    ) -> Page[dict[str, Any]]:
        """List the home's devices by room, with their state. The state of an offline device is the last one known.

        Args:
            room: Only devices in rooms whose name contains this.
            kind: Only this kind of device.
        """
        self.settings.require_network()
        devices = [(device, each) for each, table in self._tables().items() for device in table]
        found = [(device, each) for device, each in devices if folded(room or "") in folded(device.room)]
        if room and not found:
            rooms = ", ".join(sorted({device.room for device, _ in devices})) or "none"
            raise ToolError(f'There is no room "{room}". The rooms are: {rooms}.')
        found.sort(key=lambda pair: (pair[0].room, pair[0].name))
        return paged((_shown(device) for device, each in found if kind in (None, each)), page, 20)

    @tool
    def set_lights(
        self,
        light_ids: DeviceIds,
        on: bool | None = None,
        brightness: Annotated[int, Field(ge=0, le=100)] | None = None,
        color: Color | None = None,
    ) -> list[dict[str, Any]]:
        """Switch, dim or colour one or more lights. Giving a brightness or colour also switches them on.

        Args:
            light_ids: The lights' ids, from `list_home_devices`.
            on: Whether they are lit.
            brightness: A percentage, for lights that show one. 0 switches them off.
            color: A colour, for lights that show one.
        """
        if on is None and brightness is None and color is None:
            raise ToolError("Give at least one of `on`, `brightness` and `color`.")
        lit = on is not False and brightness != 0
        changed = []
        for light_id in dict.fromkeys(light_ids):
            light = self._reached(self.lights, light_id)
            if brightness not in (None, 0, 100) and light.brightness is None:
                raise ToolError(f"{_named(light)} cannot be dimmed. Leave out `brightness` for it.")
            if color and light.color is None:
                raise ToolError(f"{_named(light)} cannot change colour. Leave out `color` for it.")
            level = light.brightness and (brightness or light.brightness)
            changed.append(_shown(self.lights.update(light_id, on=lit, brightness=level, color=color or light.color)))
        return changed

    @tool
    def switch_plug(self, plug_id: str, on: bool) -> dict[str, Any]:
        """Switch a smart plug, and so whatever is plugged into it, on or off.

        Args:
            plug_id: The plug's id, from `list_home_devices`.
            on: Whether it has power.
        """
        return _shown(self.plugs.update(self._reached(self.plugs, plug_id).id, on=on))

    @tool
    def set_thermostat(
        self, thermostat_id: str, target: float | None = None, mode: Mode | None = None
    ) -> dict[str, Any]:
        """Set a thermostat's target temperature, its mode, or both.

        Args:
            thermostat_id: The thermostat's id, from `list_home_devices`.
            target: The temperature in the thermostat's own unit. It is rounded to a whole °F or half a °C.
            mode: Whether it heats, cools or is off.
        """
        old = self._reached(self.thermostats, thermostat_id)
        if target is None:
            if mode is None:
                raise ToolError("Give `target`, `mode` or both.")
            return _shown(self.thermostats.update(thermostat_id, mode=mode))
        lowest, highest, steps = (10, 32, 2) if old.unit == "C" else (50, 90, 1)
        if not lowest <= target <= highest:
            raise ToolError(f"This thermostat is in °{old.unit}: `target` must be from {lowest} to {highest}.")
        if (mode or old.mode) == "off":
            raise ToolError('A thermostat that is off takes no target. Set `mode` to "heat" or "cool" as well.')
        target = round(target * steps) / steps
        return _shown(self.thermostats.update(thermostat_id, target=target, mode=mode or old.mode))

    @tool
    def lock_door(self, lock_id: str) -> dict[str, Any]:
        """Lock a door. This needs no PIN.

        Args:
            lock_id: The lock's id, from `list_home_devices`.
        """
        lock = self._reached(self.locks, lock_id)
        if lock.door_open:
            raise ToolError(f"{_named(lock)} is standing open. Someone must close it before it can be locked.")
        return _shown(self.locks.update(lock_id, locked=True))

    @tool
    def unlock_door(self, lock_id: str, pin: Annotated[str, Field(coerce_numbers_to_str=True)]) -> dict[str, Any]:
        """Unlock a door with its PIN. Every unlocking is recorded.

        Args:
            lock_id: The lock's id, from `list_home_devices`.
            pin: That lock's PIN. Never guess it: ask the user.
        """
        lock = self._reached(self.locks, lock_id)
        if pin.strip() != lock.pin:
            raise Denied(f"That is not the PIN of {_named(lock)}. Ask the user for it.")
        if lock.locked:
            self.unlockings.add(lock_id=lock_id, at=self.now)
        return _shown(self.locks.update(lock_id, locked=False))

    @tool(read_only=True)
    def list_home_scenes(self, page: PageNumber = 1) -> Page[dict[str, Any]]:
        """List the scenes, with what each does to which devices."""
        found = paged(sorted(self.scenes, key=lambda scene: scene.name), page)
        return {**found, "items": [self._shown_scene(scene) for scene in found["items"]]}

    @tool
    def run_home_scene(self, scene_id: str) -> dict[str, Any]:
        """Run a scene. Devices that are offline and doors that stand open are skipped, and listed in the result.

        Args:
            scene_id: The scene's id, from `list_home_scenes`.
        """
        self.settings.require_network()
        done, skipped = [], []
        for step in self.scenes.require(scene_id).steps:
            table = self._table_of(step.device_id)
            device = table[step.device_id]
            if not device.online or (isinstance(device, Lock) and device.door_open):
                skipped.append({"device": _named(device), "reason": "door open" if device.online else "offline"})
            else:
                done.append(_shown(table.update(device.id, **step.settings())))
        return {"set": done, "skipped": skipped}

    @tool
    def save_home_scene(self, name: Name, device_ids: DeviceIds) -> dict[str, Any]:
        """Save the present state of some devices as a scene, replacing any of that name. A scene only ever locks doors.

        Args:
            name: What the scene is called.
            device_ids: The devices that it controls, from `list_home_devices`. Set them as wanted first.
        """
        steps = [_step(self._reached(self._table_of(key), key)) for key in sorted(set(device_ids))]
        for scene in self.scenes:
            if folded(scene.name) == folded(name):
                return self._shown_scene(self.scenes.update(scene.id, steps=steps))
        return self._shown_scene(self.scenes.add(name=name, steps=steps))

    @tool
    def delete_home_scene(self, scene_id: str) -> dict[str, str]:
        """Delete a scene. Its devices stay as they are.

        Args:
            scene_id: The scene's id, from `list_home_scenes`.
        """
        return {"deleted": self.scenes.remove(self.scenes.require(scene_id).id).name}

    def _tables(self) -> dict[Kind, Table[Any]]:
        return {"light": self.lights, "plug": self.plugs, "thermostat": self.thermostats, "lock": self.locks}

    def _table_of(self, device_id: str) -> Table[Any]:
        for table in self._tables().values():
            if device_id in table:
                return table
        raise ToolError(f'There is no device with id "{device_id[:100]}". See `list_home_devices`.')

    def _reached(self, table: Table[D], device_id: str) -> D:
        self.settings.require_network()
        device = table.require(device_id)
        if not device.online:
            raise ToolError(f"{_named(device)} is offline, so nothing was changed. Leave it out and tell the user.")
        return device

    def _shown_scene(self, scene: Scene) -> dict[str, Any]:
        steps = [
            {"device_id": step.device_id, "device": _named(self._table_of(step.device_id)[step.device_id])}
            | step.settings()
            for step in scene.steps
        ]
        return {"id": scene.id, "name": scene.name, "steps": steps}


def _named(device: Device) -> str:
    return f"{device.name} ({device.room})"


def _shown(device: Device) -> dict[str, Any]:
    return device.model_dump(exclude={"pin"}, exclude_none=True) | {"kind": type(device).__name__.lower()}


def _step(device: Device) -> SceneStep:
    if isinstance(device, Lock):
        return SceneStep(device_id=device.id, locked=True)
    dark = isinstance(device, Light) and not device.on
    kept = {"on"} if dark else {"on", "brightness", "color", "mode", "target"}
    return SceneStep(device_id=device.id, **device.model_dump(include=kept))
