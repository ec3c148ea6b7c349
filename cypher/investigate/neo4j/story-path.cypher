// One shortest path of up to ten steps, through posts, accounts and stories, between two stories.
// $from: story
// $to: story
MATCH (a:Story {key: $from}), (b:Story {key: $to})
WHERE a <> b
MATCH path = shortestPath((a)-[:PART_OF|POSTED|ENGAGED*1..10]-(b))
UNWIND range(0, length(path)) AS step
WITH step, nodes(path)[step] AS n
RETURN step, labels(n)[0] AS kind, n.key AS key, coalesce(n.name, n.title, n.text) AS text
ORDER BY step;
