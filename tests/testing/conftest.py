import textwrap

import pytest

GARDEN = '''
from sandbox import App, Id, Row, Table, ToolError, tool
{top}

class Plant(Row):
    id: Id
    name: str
    watered: bool = False
    {field}

class Garden(App):
    name = "garden"
    plants: Table[Plant]
    {member}

    @tool
    def add_plant(self, name: str) -> Plant:
        """Put a new plant in the garden.

        Args:
            name: What the plant is called.
        """
        return self.plants.add(name=name)

    @tool
    def water_plant(self, plant_id: str) -> Plant:
        """Water one plant."""
        if plant_id not in self.plants:
            raise ToolError(f"There is no plant {{plant_id}}.")
        return self.plants.update(plant_id, watered=True)

    @tool(read_only=True)
    def list_plants(self) -> list[Plant]:
        """List every plant."""
        return list(self.plants)
'''
INSPECT = '''
    @tool(read_only=True)
    def inspect_plant(self, plant_id: str):
        """Look at one plant."""
        plant = self.plants.require(plant_id)
'''


@pytest.fixture
def garden(tmp_path, monkeypatch):
    """Write the garden plugin, with `body` as the end of one more tool, in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write(body="", top="", member="", field=""):
        source = GARDEN.format(top=top, member=member, field=field)
        (tmp_path / "garden.py").write_text(source + (INSPECT + textwrap.indent(body, " " * 8) if body else ""))
        return "garden.py"

    return write
