"""Times each named query on the workspace that the RUMORSCOPE_* variables name, on either engine.

It must hold CED, enriched and scored. Nothing is changed.
Usage: python -m benchmarks.queries
"""

import subprocess
from functools import partial
from statistics import median

from benchmarks.measuring import RUMORSCOPE, timed
from rumorscope.services import open_workspace
from rumorscope.services.investigate.queries import named_queries, run_cypher, run_query

HARDEST = {
    "denials": "MATCH (n:News {dataset: 'ced'}) RETURN n.id AS id ORDER BY n.size DESC LIMIT 1",
    "claim-origin": "MATCH (:News)-[:SAME_CLAIM]->(n:News {dataset: 'ced'}) "
    "WITH n.id AS id, count(*) AS links RETURN id ORDER BY links DESC LIMIT 1",
    "path-to-root": "MATCH (i:Interaction) WHERE i.key STARTS WITH 'ced:' "
    "RETURN i.id AS id ORDER BY i.depth DESC LIMIT 1",
    "account-history": "MATCH (u:User {platform: 'weibo'})-[:ENGAGED]->() "
    "WITH u.id AS account, count(*) AS cascades RETURN account ORDER BY cascades DESC LIMIT 1",
}


def main() -> None:
    with open_workspace() as workspace:
        print(f"{workspace.graph.dialect}: median of three after a first run")
        for query in named_queries(workspace):
            name, known = query["name"], {"dataset": "ced", "platform": "weibo"}
            given = {one["name"]: known[one["name"]] for one in query["parameters"] if one["name"] in known}
            if name in HARDEST:
                given |= run_cypher(workspace, HARDEST[name], seconds=120).rows[0]
            runs = [timed(partial(run_query, workspace, name, given, seconds=120)) for _ in range(4)]
            answers, walls, cpus = zip(*runs[1:], strict=True)
            print(f"{name:<18}{len(answers[0].rows):4} rows{median(walls):7.2f} s{median(cpus):7.2f} s CPU")
    for arguments in (["query", "riskiest"], ["verdicts", "--limit", "20"]):
        command = partial(subprocess.run, [*RUMORSCOPE, *arguments], check=True, capture_output=True)
        _, walls, cpus = zip(*(timed(command) for _ in range(3)), strict=True)
        print(f"command {arguments[0]:<19}{median(walls):7.2f} s{median(cpus):7.2f} s CPU")


if __name__ == "__main__":
    main()
