MATCH (u)-[c:CO_ENGAGED]->() WHERE u.platform = $platform[0]
WITH c LIMIT 50000
DELETE c
RETURN count(*) = 50000 AS again;
