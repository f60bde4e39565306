"""The entry point of `celery -A basketrie.worker worker`, and of every pool process."""

from basketrie import prepare_process

prepare_process()

from app.startup import suspend_gc  # noqa: E402

with suspend_gc():
    from worker.celery_app import app

__all__ = ["app"]
