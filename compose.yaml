# A cluster on one machine. Its settings and keys come from .env: see docs/how-to/cluster.md.
name: meetingroom

x-node: &node
  build: .
  restart: unless-stopped
  init: true
  env_file: .env
  environment:
    MEETINGROOM_URL: ${MEETINGROOM_URL:-http://localhost:8765}
    MEETINGROOM_SECRET_KEY: ${MEETINGROOM_SECRET_KEY:?Put a long random one in .env}
    MEETINGROOM_DATABASE_URL: postgresql://meetingroom@postgres/meetingroom
    MEETINGROOM_REDIS_URL: redis://redis
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put a long random one in .env}
  volumes:
    - home:/data
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *node
    ports:
      - ${MEETINGROOM_LISTEN:-127.0.0.1:8765}:8765
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8765/healthz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *node
    command: [worker, --beat]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: meetingroom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets a new database up listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, meetingroom]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.0
    restart: unless-stopped
    command: [redis-server, --save, ""] # it holds nothing that must last
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

volumes:
  home:
  postgres:
