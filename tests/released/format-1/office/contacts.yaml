contacts: people.csv
