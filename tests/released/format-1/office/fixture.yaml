format: 1
now: 2031-05-12T09:30
timezone: Europe/Lisbon
