MATCH (:Domain {key: $key})<-[:HOSTED_ON]-(l:Link)<-[:SHARES]-()
WITH l.key AS link, count(*) AS shares ORDER BY shares DESC, link LIMIT $limit
MATCH (n:Link {key: link})
RETURN 'on this domain' AS relation, n AS node ORDER BY shares DESC, link;
