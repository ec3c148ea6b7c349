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
