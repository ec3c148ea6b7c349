// The cascades with the most interactions in any one hour, however long ago.
// $dataset: text = ''
// $limit: integer = 20
MATCH (n:News)
WHERE n.peak_hour > 0 AND ($dataset = '' OR n.dataset = $dataset)
RETURN n.dataset AS dataset, n.id AS id, n.peak_hour AS peak_hour, n.time_to_peak / 60 AS minutes_to_peak,
    n.size AS size, coalesce(n.title, n.text) AS text
ORDER BY peak_hour DESC, dataset, id
LIMIT $limit;
