"""The dependencies that the API and the workers share."""

from app.db.database import Database
from app.queue.publisher import QueuePublisher
from app.settings import Settings
from app.storage import open_store


class ServiceContainer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.store = open_store(settings)
        self.queue = QueuePublisher(settings)
