LOAD FROM $rows
WITH key AS wanted, claim, rating, finding, publisher, url
MERGE (f:FactCheck {key: wanted})
SET f.claim = claim, f.rating = rating, f.finding = finding, f.publisher = publisher, f.url = url;
