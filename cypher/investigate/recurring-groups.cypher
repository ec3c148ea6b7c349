// The coordinated groups of which two or more members carried each of several stories found false.
// $limit: integer = 20
MATCH (g:CoordinatedGroup)<-[:MEMBER_OF]-(u:User)-[e:POSTED|ENGAGED]->(:News)-[p:PART_OF]->(s:Story)
WHERE p.asserts AND coalesce(e.carries, true)
WITH g, s.number AS story, s.found_false AS found_false, count(DISTINCT u.key) AS members
WHERE members > 1
WITH g, sum(CASE WHEN found_false THEN 1 ELSE 0 END) AS false_stories, count(*) AS stories
WHERE false_stories > 1
RETURN g.dataset AS dataset, g.first_account AS account, g.accounts AS accounts, false_stories, stories
ORDER BY false_stories DESC, stories, dataset, account
LIMIT $limit;
