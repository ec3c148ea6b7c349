UNWIND range(0, size($key) - 1) AS n
WITH n WHERE NOT EXISTS { (:Link {key: $key[n]}) }
MATCH (d:Domain {key: $domain[n]})
CREATE (:Link {key: $key[n], domain: $domain[n]})-[:HOSTED_ON]->(d);
