UNWIND range(0, size($key) - 1) AS n
CREATE (i:Interaction {
    key: $key[n], id: $id[n], news_key: $news_key[n], news_id: $news_id[n],
    user_id: $user_id[n], epoch: $epoch[n], age: $age[n], kind: $kind[n], text: $text[n],
    posted_at: localdatetime(datetime.fromepochmillis(toInteger(round($epoch[n] * 1000)))),
    depth: $depth[n], reach: $reach[n], reattached: $reattached[n],
    valence: $valence[n], emotion: $emotion[n], stance: $stance[n], stage: $stage[n]
})
WITH i, n
MATCH (u:User {key: $user_key[n]})
CREATE (u)-[:WROTE]->(i);
// Each parent is looked up once, however many children it has.
UNWIND range(0, size($key) - 1) AS n
WITH $parent_key[n] AS parent_key, $depth[n] = 1 AS at_root, collect($key[n]) AS children
CALL (parent_key, at_root) {
    WITH * WHERE at_root MATCH (parent:News {key: parent_key}) RETURN parent
    UNION ALL
    WITH * WHERE NOT at_root MATCH (parent:Interaction {key: parent_key}) RETURN parent
}
UNWIND children AS child
MATCH (i:Interaction {key: child})
CREATE (i)-[:RESPONDS_TO]->(parent);
