// Ladybug has no index on news_key, so one cascade is far quicker to walk than to scan for.
MATCH (:News {key: $key})<-[:RESPONDS_TO*1..30]-(i:Interaction)
RETURN i.id AS id, i.news_id AS news_id, i.parent_id AS parent_id, i.user_id AS user_id, i.epoch AS time,
    i.kind AS kind, i.text AS text, i.given_valence AS given_valence, i.given_stance AS given_stance,
    i.age AS age, i.depth AS depth, i.reach AS reach, i.reattached AS reattached;
