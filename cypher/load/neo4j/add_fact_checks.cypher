UNWIND range(0, size($key) - 1) AS n
MERGE (f:FactCheck {key: $key[n]})
SET f.claim = $claim[n], f.rating = $rating[n], f.finding = $finding[n], f.publisher = $publisher[n], f.url = $url[n];
