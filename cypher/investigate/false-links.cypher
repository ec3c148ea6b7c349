// The links that carried the most stories found false, and how often they were shared with them.
// $limit: integer = 20
MATCH (s:Story)<-[p:PART_OF]-(n:News)
WHERE s.found_false AND p.asserts
WITH s.number AS story, n.key AS cascade
MATCH ()-[e:SHARES {news_key: cascade}]->(l:Link)
WHERE e.carries
WITH l.key AS link, l.domain AS domain, story, count(*) AS shared
RETURN link, domain, count(*) AS false_stories, sum(shared) AS shares
ORDER BY false_stories DESC, shares DESC, link
LIMIT $limit;
