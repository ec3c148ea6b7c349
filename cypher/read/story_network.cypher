MATCH (s:Story {key: $story})<-[p:PART_OF]-(n:News)
RETURN s.title AS title, n.dataset AS dataset, n.id AS id, n.author AS account, n.posted_at AS time,
    n.reach AS reach, p.asserts AS asserts, coalesce(n.language, p.likely_language) AS language,
    coalesce(n.title, n.text) AS text
ORDER BY time, dataset, id;
MATCH (:Story {key: $story})<-[:PART_OF]-(n:News)<-[e:ENGAGED]-(u:User)
RETURN n.key AS post, u.id AS account, e.carries AS carries, e.reach AS reach, e.first_age AS age
ORDER BY post, account;
MATCH (:Story {key: $story})<-[:PART_OF]-(n:News)
WITH n.key AS post
MATCH ()-[e:SHARES {news_key: post}]->(l:Link)
RETURN post, l.key AS link, l.domain AS domain, count(*) AS shares
ORDER BY post, link;
MATCH (:Story {key: $story})<-[:CHECKS]-(f:FactCheck)
RETURN f.key AS key, f.claim AS text, f.rating AS rating, f.publisher AS publisher, f.url AS url
ORDER BY key;
