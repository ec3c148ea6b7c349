// The label Loose marks what may be left with no edge, so that nothing else has to be searched.
UNWIND $key AS key
MATCH ()-[e:SHARES {news_key: key}]->(l)
WITH e, l LIMIT 20000
SET l:Loose
DELETE e
RETURN count(*) = 20000 AS again;
UNWIND $key AS key
MATCH (i:Interaction {news_key: key})
WITH i LIMIT 20000
DETACH DELETE i
RETURN count(*) = 20000 AS again;
UNWIND $key AS key
MATCH (:News {key: key})<-[r]-()
WITH r LIMIT 20000
DELETE r
RETURN count(*) = 20000 AS again;
UNWIND $key AS key
MATCH (n:News {key: key})
DETACH DELETE n;
MATCH (l:Loose)-[:HOSTED_ON]->(d)
WITH l, d LIMIT 20000
REMOVE l:Loose
WITH l, d, EXISTS { ()-[:SHARES]->(l) } AS is_shared
FOREACH (_ IN CASE WHEN is_shared THEN [] ELSE [1] END | SET d:Loose DETACH DELETE l)
RETURN count(*) = 20000 AS again;
MATCH (d:Loose:Domain)
USING SCAN d:Loose
REMOVE d:Loose
WITH d WHERE NOT EXISTS { ()-[:HOSTED_ON]->(d) }
DELETE d;
