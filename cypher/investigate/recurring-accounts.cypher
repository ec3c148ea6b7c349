// The accounts that posted or passed on several of the latest stories found false.
// $stories: integer = 100
// $limit: integer = 20
MATCH (s:Story)
WHERE s.found_false
WITH s ORDER BY coalesce(s.last_seen, 0) DESC, s.number DESC LIMIT $stories
MATCH (s)<-[p:PART_OF]-(n:News)
WHERE p.asserts
WITH s.number AS story, n
// Without OPTIONAL, Ladybug would read every account.
OPTIONAL MATCH (n)<-[e:POSTED|ENGAGED]-(u:User)
WHERE coalesce(e.carries, true)
WITH u, count(DISTINCT story) AS false_stories, count(DISTINCT CASE WHEN e.carries IS NULL THEN story END) AS posted
WHERE false_stories > 1 AND u.key IS NOT NULL
RETURN u.platform AS platform, u.id AS account, false_stories, posted
ORDER BY false_stories DESC, posted DESC, platform, account
LIMIT $limit;
