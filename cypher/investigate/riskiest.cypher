// The cascades with the highest risk. Where no detector gives one, the priority stands for it.
// $dataset: text = ''
// $limit: integer = 20
MATCH (n:News)
WHERE coalesce(n.risk, n.priority) IS NOT NULL AND ($dataset = '' OR n.dataset = $dataset)
WITH n ORDER BY coalesce(n.risk, n.priority) DESC, n.key LIMIT $limit
RETURN n.dataset AS dataset, n.id AS id, n.risk AS risk, n.verdict AS verdict, n.priority AS priority, n.flag AS flag,
    coalesce(n.title, n.text) AS text
ORDER BY coalesce(risk, priority) DESC, dataset, id;
