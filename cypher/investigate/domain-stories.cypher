// The stories in which one domain's links were shared: by posts and reposts that carried the claim, and by others.
// $domain: text
// $limit: integer = 50
MATCH (:Domain {key: $domain})<-[:HOSTED_ON]-(:Link)<-[e:SHARES]-(post)
WITH DISTINCT id(post) AS post, e.news_key AS cascade, e.carries AS carries
WITH cascade, sum(CASE WHEN carries THEN 1 ELSE 0 END) AS carrying, count(*) AS shares
MATCH (:News {key: cascade})-[p:PART_OF]->(s:Story)
WITH s, sum(CASE WHEN p.asserts THEN carrying ELSE 0 END) AS carried, sum(shares) AS shares
RETURN s.number AS story, s.found_false AS found_false, carried, shares - carried AS others, s.title AS title
ORDER BY found_false DESC, carried DESC, others DESC, story
LIMIT $limit;
