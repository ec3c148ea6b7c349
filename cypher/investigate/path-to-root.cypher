// The posts from one interaction up to the root of its cascade.
// $dataset: text
// $id: text
MATCH (start:Interaction {key: $dataset + ':' + $id})-[:RESPONDS_TO*0..]->(post)
RETURN CASE WHEN post.key = start.news_key THEN 0 ELSE post.depth END AS depth, post.id AS id,
    coalesce(post.user_id, post.author) AS account, post.posted_at AS time, post.text AS text
ORDER BY depth DESC;
