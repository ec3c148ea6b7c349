// The domains whose links carried the most stories found false, beside all the stories that they carried.
// $limit: integer = 20
MATCH ()-[e:SHARES]->(:Link)-[:HOSTED_ON]->(d:Domain)
WHERE e.carries AND NOT d.shortener
WITH DISTINCT d.key AS domain, e.news_key AS cascade
MATCH (:News {key: cascade})-[p:PART_OF]->(s:Story)
WHERE p.asserts
WITH DISTINCT domain, s.number AS story, s.found_false AS found_false
WITH domain, sum(CASE WHEN found_false THEN 1 ELSE 0 END) AS false_stories, count(*) AS stories
WHERE false_stories > 0
RETURN domain, false_stories, stories
ORDER BY false_stories DESC, stories, domain
LIMIT $limit;
