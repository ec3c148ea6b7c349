// What the graph holds of each data set. Interactions are counted once their cascade is enriched.
MATCH (n:News)
RETURN n.dataset AS dataset, count(*) AS news, count(n.size) AS enriched,
    sum(coalesce(n.size, 1) - 1) AS interactions
ORDER BY dataset;
