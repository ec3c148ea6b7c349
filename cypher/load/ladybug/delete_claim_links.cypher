LOAD FROM $rows MATCH (:News {key: key})-[c:SAME_CLAIM]->(:News) DELETE c;
