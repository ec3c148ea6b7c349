// The cascades with the highest risk, leaving out those that the model trained on or found unfamiliar.
// $dataset: text = ''
// $limit: integer = 20
MATCH (n:News)
WHERE n.risk IS NOT NULL AND n.basis <> 'trained-on' AND ($dataset = '' OR n.dataset = $dataset)
RETURN n.dataset AS dataset, n.id AS id, n.risk AS risk, n.verdict AS verdict, coalesce(n.title, n.text) AS text
ORDER BY risk DESC, dataset, id
LIMIT $limit;
