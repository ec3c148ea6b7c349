"""Celery workers, the scheduler and the local server stack."""
