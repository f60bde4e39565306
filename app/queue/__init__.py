"""Publishing to Celery, and the workers of embedded mode."""
