UNWIND range(0, size($key) - 1) AS n
CREATE (news:News {
    key: $key[n], id: $id[n], dataset: $dataset[n], author: $author[n], epoch: $epoch[n],
    posted_at: CASE WHEN $epoch[n] IS NOT NULL
        THEN localdatetime(datetime.fromepochmillis(toInteger(round($epoch[n] * 1000)))) END,
    title: $title[n], text: $text[n], url: $url[n], label: $label[n], event: $event[n], domain: $domain[n],
    placeholder: $placeholder[n], platform: $platform[n], language: $language[n]
})
WITH n, news
MATCH (u:User {key: $user_key[n]})
CREATE (u)-[:POSTED]->(news);
