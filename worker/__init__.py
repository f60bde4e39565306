"""The Celery worker: it claims tasks, renews their leases, runs them and stores their outcomes."""
