UNWIND $keys AS wanted
MATCH (n:News {key: wanted})
RETURN n.id AS id, n.author AS author, n.epoch AS time, n.title AS title, n.text AS text, n.url AS url,
    n.label AS label, n.event AS event, n.domain AS domain, n.placeholder AS placeholder;
