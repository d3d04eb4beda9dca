format: 1
id: water-the-fern
apps: [garden]
now: 2031-03-04T11:40
world:                    # or the name or path of a fixture
  garden:
    plants: [{id: p1, name: Fern}, {id: p2, name: Cactus}]
turns:
  - user: Please water the fern.
    gold:
      - {call: list_plants, as: plants}
      - {call: water_plant, with: {plant_id: {$ref: plants.0.id}}}
  - user: Add a basil and a mint.
    gold:
      - {call: add_plant, with: {name: Basil}}
      - {call: add_plant, with: {name: Mint}}
