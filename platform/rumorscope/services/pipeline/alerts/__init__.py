"""Alerts: raising one for a story, listing them, and sending them to a webhook, a chat or mail."""

from rumorscope.services.pipeline.alerts.delivery import deliver_alerts, delivery_states, send_test
from rumorscope.services.pipeline.alerts.destinations import destinations_of
from rumorscope.services.pipeline.alerts.listing import list_alerts
from rumorscope.services.pipeline.alerts.raising import last_checked, raise_alerts

__all__ = [
    "deliver_alerts",
    "delivery_states",
    "destinations_of",
    "last_checked",
    "list_alerts",
    "raise_alerts",
    "send_test",
]
