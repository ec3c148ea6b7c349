MATCH (w:Workspace) RETURN w.key AS workspace, w.build AS build, w.format AS format, w.whole AS whole;
