MATCH (:Story {key: $key})<-[:CHECKS]-(n:FactCheck)
RETURN 'checks it' AS relation, n AS node ORDER BY n.key LIMIT $limit;
MATCH (:Story {key: $key})<-[p:PART_OF]-(n:News)
RETURN CASE WHEN p.asserts THEN 'asserts it' ELSE 'corrects it' END AS relation, n AS node
ORDER BY coalesce(n.reach, n.size - 1, 0) DESC, n.key LIMIT $limit;
