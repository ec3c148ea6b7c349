// The cascades that spread most from person to person, and least by broadcast: by structural virality.
// $dataset: text = ''
// $limit: integer = 20
MATCH (n:News)
WHERE n.size > 1 AND ($dataset = '' OR n.dataset = $dataset)
RETURN n.dataset AS dataset, n.id AS id, n.virality AS virality, n.size AS size, n.depth AS depth,
    n.breadth AS breadth, coalesce(n.title, n.text) AS text
ORDER BY virality DESC, dataset, id
LIMIT $limit;
