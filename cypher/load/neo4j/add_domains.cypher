UNWIND range(0, size($key) - 1) AS n
WITH n WHERE NOT EXISTS { (:Domain {key: $key[n]}) }
CREATE (:Domain {key: $key[n], shortener: $shortener[n]});
