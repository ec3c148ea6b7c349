// The links in one story: how many posts and reposts carried the claim with each, and how many others shared it.
// $story: story
// $limit: integer = 20
MATCH (:Story {key: $story})<-[p:PART_OF]-(n:News)
WITH n.key AS cascade, p.asserts AS asserts
MATCH ()-[e:SHARES {news_key: cascade}]->(l:Link)
WITH l.key AS link, l.domain AS domain, CASE WHEN asserts AND e.carries THEN 1 ELSE 0 END AS carrying
RETURN link, domain, sum(carrying) AS carried, sum(1 - carrying) AS others
ORDER BY carried DESC, others DESC, link
LIMIT $limit;
