from sandbox import App, Id, Row, Table, ToolError, tool


class Plant(Row):
    id: Id
    name: str
    watered: bool = False


class Garden(App):
    name = "garden"
    plants: Table[Plant]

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
            raise ToolError(f"There is no plant {plant_id}.")
        return self.plants.update(plant_id, watered=True)

    @tool(read_only=True)
    def list_plants(self) -> list[Plant]:
        """List every plant."""
        return list(self.plants)
