// The cascades with the most interactions in the last hour, then others that were active in their data set's last hours.
// $dataset: text = ''
// $hours: number = 24
// $limit: integer = 20
MATCH (n:News)
WHERE n.last_hour > 0 AND ($dataset = '' OR n.dataset = $dataset)
WITH n.dataset AS dataset, max(n.epoch + n.last_age) AS newest
MATCH (n:News {dataset: dataset})
WHERE n.epoch + n.last_age >= newest - 3600 * $hours
RETURN dataset, n.id AS id, n.growth AS growth, n.last_hour AS last_hour, n.size AS size, coalesce(n.title, n.text) AS text
ORDER BY growth DESC, last_hour DESC, dataset, id
LIMIT $limit;
