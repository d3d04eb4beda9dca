format: 1
now: 2031-06-01T08:00
garden:
  plants: [{id: p1, name: Fern}, {id: p2, name: Cactus}]
