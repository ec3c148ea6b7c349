// What the graph holds of each data set.
MATCH (n:News)
OPTIONAL MATCH (i:Interaction {news_key: n.key})
RETURN n.dataset AS dataset, count(DISTINCT n.key) AS news, count(i.key) AS interactions
ORDER BY dataset;
