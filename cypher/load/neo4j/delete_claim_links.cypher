UNWIND $key AS key
MATCH (:News {key: key})-[c:SAME_CLAIM]->()
DELETE c;
