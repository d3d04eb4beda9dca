format: 1
now: 2031-06-01T08:00
timezone: Europe/Lisbon
garden:
  plants: [{id: p1, name: Fern}, {id: p2, name: Cactus}]
