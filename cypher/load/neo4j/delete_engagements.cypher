UNWIND $key AS key
MATCH (:News {key: key})<-[e:ENGAGED]-()
WITH e LIMIT 20000
DELETE e
RETURN count(*) = 20000 AS again;
