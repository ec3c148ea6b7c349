MATCH (d:Domain {key: $domain})<-[:HOSTED_ON]-(l:Link)<-[e:SHARES]-()
RETURN d.shortener AS shortener, count(DISTINCT l.key) AS links, count(*) AS shares,
    count(DISTINCT e.news_key) AS cascades;
MATCH (:Domain {key: $domain})<-[:HOSTED_ON]-(l:Link)<-[e:SHARES]-()
RETURN l.key AS link, count(*) AS shares, count(DISTINCT e.news_key) AS cascades
ORDER BY cascades DESC, shares DESC, link
LIMIT 25;
