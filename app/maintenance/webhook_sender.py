"""Delivers the webhook outbox, with signatures as the Standard Webhooks specification defines."""

import contextlib
import logging
import threading
from functools import cached_property
from http import HTTPStatus
from importlib import metadata

import httpx
from standardwebhooks import Webhook

from app.container import ServiceContainer
from app.db.tables import get_utc_now
from app.problems import ProblemError
from app.repositories import webhooks
from app.repositories.records import WebhookRecord

_TIMEOUT_SECONDS = 10
_LEASE_SECONDS = 6 * _TIMEOUT_SECONDS  # After this, another sender may claim the webhook.
_MAX_CONCURRENT_DELIVERIES = 16
_BATCH_SIZE = 1000
_DEFAULT_PORTS = {"http": 80, "https": 443}

log = logging.getLogger(__name__)


def validate_webhook_url(url: str, allowed_hosts: tuple[str, ...]) -> httpx.URL:
    """Return the URL as httpx parses it, so that the host checked is the host connected to."""
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(url)
        if parsed.scheme in _DEFAULT_PORTS:
            host = f"[{parsed.host}]" if ":" in parsed.host else parsed.host
            port = parsed.port or _DEFAULT_PORTS[parsed.scheme]
            if host in allowed_hosts or f"{host}:{port}" in allowed_hosts:
                return parsed
    detail = (
        "webhook_url must be an http or https URL whose host the operator lists in "
        "BASKETRIE_WEBHOOK_HOSTS."
    )
    raise ProblemError(422, "webhook_not_allowed", detail)


class WebhookSender:
    def __init__(self, container: ServiceContainer) -> None:
        self._database = container.database
        self._allowed_hosts = container.settings.webhook_hosts
        self._retry_delays = container.settings.webhook_retry_seconds
        self._delivery_slots = threading.Semaphore(_MAX_CONCURRENT_DELIVERIES)

    @cached_property
    def _client(self) -> httpx.Client:
        """A client that honors `SSL_CERT_FILE` and `SSL_CERT_DIR`, but no proxy variables."""
        return httpx.Client(
            timeout=_TIMEOUT_SECONDS,
            follow_redirects=False,
            trust_env=False,
            verify=httpx.create_ssl_context(trust_env=True),
        )

    def send_webhooks(self) -> None:
        for webhook in webhooks.fetch_due_webhooks(self._database, _BATCH_SIZE):
            # Claim only when a slot is free, so that the lease is not spent waiting for one.
            with self._delivery_slots:
                is_claimed = webhooks.claim_webhook(self._database, webhook, _LEASE_SECONDS)
            if is_claimed:
                self._delivery_slots.acquire()
                threading.Thread(target=self._deliver_webhook, args=(webhook,), daemon=True).start()

    def _deliver_webhook(self, webhook: WebhookRecord) -> None:
        """Make one attempt, and release its delivery slot."""
        status = None
        try:
            status = self._post_webhook(webhook)
            cause = f"The receiver responded with status {status}"
        except (httpx.HTTPError, OSError, ProblemError) as error:
            cause = f"{type(error).__name__}: {error}"[:200]
        finally:
            self._delivery_slots.release()
        is_delivered = status in range(200, 300)
        has_retries_left = webhook.attempt_count < len(self._retry_delays)
        is_last = is_delivered or status == HTTPStatus.GONE or not has_retries_left
        fields = {
            "webhook_id": webhook.id,
            "job_id": webhook.job_id,
            "is_last": is_last,
            "status": status,
        }
        if is_delivered:
            log.info("webhook sent", extra={"fields": fields})
        else:
            log.warning("webhook failed", extra={"fields": fields | {"cause": cause}})
        if is_last:
            webhooks.delete_webhook(self._database, webhook.id)
        else:
            delay_seconds = self._retry_delays[webhook.attempt_count]
            webhooks.schedule_retry(self._database, webhook.id, delay_seconds)

    def _post_webhook(self, webhook: WebhookRecord) -> int:
        """Send the signed request, and return the response's status code."""
        sent_at = get_utc_now()
        signature = Webhook(webhook.webhook_secret).sign(webhook.id, sent_at, webhook.body)
        headers = {
            "content-type": "application/json",
            "user-agent": f"Basketrie/{metadata.version('basketrie')}",
            "webhook-id": webhook.id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": signature,
        }
        # Built without the client, so that it carries none of the client's cookies.
        request = httpx.Request(
            "POST",
            validate_webhook_url(webhook.url, self._allowed_hosts),
            content=webhook.body,
            headers=headers,
            extensions={"timeout": self._client.timeout.as_dict()},
        )
        response = self._client.send(request, stream=True)  # The body is never read.
        response.close()
        return response.status_code
