// One shortest path of up to ten steps, through posts, accounts and stories, between two stories.
// $from: story
// $to: story
MATCH path = (a:Story {key: $from})-[:PART_OF|POSTED|ENGAGED* SHORTEST 1..10]-(b:Story {key: $to})
WITH nodes(path) AS stops
UNWIND range(0, size(stops) - 1) AS step
WITH step, stops[step + 1] AS n
RETURN step, n._LABEL AS kind, n.key AS key, coalesce(n.name, n.title, n.text) AS text
ORDER BY step;
