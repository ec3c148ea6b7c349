LOAD FROM $rows MATCH (i:Interaction {news_key: key}) DETACH DELETE i;
LOAD FROM $rows MATCH (n:News {key: key}) DETACH DELETE n;
