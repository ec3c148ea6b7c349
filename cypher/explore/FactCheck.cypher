MATCH (:FactCheck {key: $key})-[:CHECKS]->(n:Story)
RETURN 'it checks' AS relation, n AS node ORDER BY coalesce(n.reach, 0) DESC, n.number LIMIT $limit;
