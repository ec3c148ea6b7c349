"""Plain functions from frames and rows to Plotly figures. Plotly reads tags, so users' text is escaped."""
