LOAD FROM $rows
MATCH (n:News {key: key})
SET n.risk = risk, n.verdict = verdict, n.basis = basis;
