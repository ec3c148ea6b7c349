MATCH (n:LABEL {key: $key}) RETURN n AS node;
