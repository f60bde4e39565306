# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env && docker compose up -d
# Any BASKETRIE_ setting may go in .env too.

x-basketrie: &basketrie
  build: .
  init: true
  # The later file wins. An `environment` section would override both.
  env_file:
    - docker-compose.env
    - path: .env
      required: false
  volumes:
    - data:/data
    - backups:/backups

x-after-migration: &after-migration
  migrate:
    condition: service_completed_successfully
  redis:
    condition: service_healthy

services:
  api:
    <<: *basketrie
    restart: unless-stopped
    depends_on: *after-migration
    ports:
      - "${API_ADDRESS:-127.0.0.1:8000}:8000"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *basketrie
    command: worker
    restart: unless-stopped
    depends_on: *after-migration
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, basketrie, worker, --check]
      interval: 30s
      start_period: 180s

  migrate:
    <<: *basketrie
    command: migrate
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: basketrie
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, basketrie]
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    # It only wakes workers, so it needs to keep nothing.
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

volumes:
  backups:
  data:
  postgres:
