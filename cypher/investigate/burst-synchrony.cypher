// The cascades whose burst was most of one mood, among accounts that wrote words of their own.
// $dataset: text = ''
// $voices: integer = 10
// $limit: integer = 20
MATCH (n:News)
WHERE n.burst_voices > 0 AND n.burst_voices >= $voices AND ($dataset = '' OR n.dataset = $dataset)
RETURN n.dataset AS dataset, n.id AS id, n.burst_synchrony AS synchrony, n.burst_voices AS voices,
    coalesce(n.title, n.text) AS text
ORDER BY synchrony DESC, dataset, id
LIMIT $limit;
