LOAD FROM $rows
WITH key AS workspace, build, format
MERGE (w:Workspace {key: workspace})
SET w.build = build, w.format = format;
