LOAD FROM $rows
WITH key AS workspace, build, format, whole
MERGE (w:Workspace {key: workspace})
SET w.build = build, w.format = format, w.whole = whole;
