database: [shop.sql, {csv: stock.csv, decimal: ','}]
