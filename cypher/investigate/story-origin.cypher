// The posts that assert one story's claim, the earliest first.
// $story: story
// $limit: integer = 20
MATCH (:Story {key: $story})<-[p:PART_OF]-(n:News)
WHERE p.asserts
RETURN n.posted_at AS time, n.platform AS platform, coalesce(n.language, p.likely_language) AS language,
    n.dataset AS dataset, n.id AS id, n.author AS account, n.reach AS reach, coalesce(n.title, n.text) AS text
ORDER BY time, dataset, id
LIMIT $limit;
