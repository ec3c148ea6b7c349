// The stories, posts and accounts on one shortest path, of up to ten steps, between two stories or accounts.
// $from: key
// $to: key
MATCH path = (a:Story:User {key: $from})-[:PART_OF|POSTED|ENGAGED* SHORTEST 1..10]-(b:Story:User {key: $to})
WITH nodes(path) AS stops
UNWIND range(0, size(stops) - 1) AS step
WITH step, stops[step + 1] AS n
RETURN step, n._LABEL AS kind, n.key AS key, coalesce(n.name, n.title, n.text) AS text
ORDER BY step;
