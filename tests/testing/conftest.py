import textwrap
from pathlib import Path

import pytest

GARDEN = Path(__file__).parents[1] / "samples" / "garden.py"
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
        source = GARDEN.read_text().replace("class Plant(", f"{top}\nclass Plant(")
        source = source.replace("watered: bool = False", f"watered: bool = False\n    {field}")
        source = source.replace("plants: Table[Plant]", f"plants: Table[Plant]\n    {member}")
        (tmp_path / "garden.py").write_text(source + (INSPECT + textwrap.indent(body, " " * 8) if body else ""))
        return "garden.py"

    return write
