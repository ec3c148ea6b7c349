// The first post that asserts one story's claim on each platform and in each language, the earliest first.
// $story: story
MATCH (:Story {key: $story})<-[p:PART_OF]-(n:News)
WHERE p.asserts AND n.epoch IS NOT NULL
WITH n.key AS post, n.epoch AS epoch, n.platform AS platform, coalesce(n.language, p.likely_language) AS language
UNWIND ['platform', 'language'] AS jump
WITH post, epoch, jump, CASE WHEN jump = 'platform' THEN platform ELSE language END AS reached
WHERE reached IS NOT NULL
WITH jump, reached, count(*) AS posts, min(epoch) AS earliest, collect({post: post, epoch: epoch}) AS found
UNWIND found AS one
WITH jump, reached, posts, earliest, one
WHERE one.epoch = earliest
WITH jump, reached, posts, min(one.post) AS first_post
MATCH (n:News {key: first_post})
RETURN n.posted_at AS time, jump, reached AS to, posts, n.dataset AS dataset, n.id AS id, n.author AS account,
    coalesce(n.title, n.text) AS text
ORDER BY time, jump DESC, to;
