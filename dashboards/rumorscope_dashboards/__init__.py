"""The dashboard and the HTTP API: thin skins over the services."""
