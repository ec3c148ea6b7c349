MATCH (:CoordinatedGroup {key: $key})<-[:MEMBER_OF]-(n:User)
RETURN 'a member' AS relation, n AS node ORDER BY n.key LIMIT $limit;
