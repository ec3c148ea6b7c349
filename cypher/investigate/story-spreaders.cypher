// The accounts that carried one story furthest, by the responses downstream of their posts and reposts.
// $story: story
// $limit: integer = 20
MATCH (:Story {key: $story})<-[p:PART_OF]-(n:News)<-[e:POSTED|ENGAGED]-(u:User)
WHERE p.asserts AND coalesce(e.carries, true)
// A post in two data sets is one cascade.
WITH u.platform AS platform, u.id AS account, u.name AS name, n.id AS id,
    max(CASE WHEN e.carries IS NULL THEN 1 ELSE 0 END) AS is_own,
    max(coalesce(e.reach, n.reach, n.size - 1, 0)) AS farthest
RETURN platform, account, name, sum(farthest) AS reach, sum(is_own) AS posted, sum(1 - is_own) AS passed_on
ORDER BY reach DESC, posted DESC, platform, account
LIMIT $limit;
