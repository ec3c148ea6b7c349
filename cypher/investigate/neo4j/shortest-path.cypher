// The stories, posts and accounts on one shortest path, of up to ten steps, between two stories or accounts.
// $from: key
// $to: key
MATCH (a:Story|User {key: $from}), (b:Story|User {key: $to})
WHERE a <> b
MATCH path = shortestPath((a)-[:PART_OF|POSTED|ENGAGED*1..10]-(b))
UNWIND range(0, length(path)) AS step
WITH step, nodes(path)[step] AS n
RETURN step, labels(n)[0] AS kind, n.key AS key, coalesce(n.name, n.title, n.text) AS text
ORDER BY step;
