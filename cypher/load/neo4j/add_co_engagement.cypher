UNWIND range(0, size($user_key) - 1) AS n
MATCH (u:User {key: $user_key[n]})
MATCH (other:User {key: $other_key[n]})
CREATE (u)-[:CO_ENGAGED {shared: $shared[n], synchrony: $synchrony[n], weight: $weight[n]}]->(other);
