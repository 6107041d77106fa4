# The production shape on one machine. docs/deploying.md says what goes in .env.
name: aioq

x-node: &node
  build: .
  init: true
  restart: unless-stopped
  environment:
    AIOQ_PUBLIC_URL: ${AIOQ_PUBLIC_URL:?Set AIOQ_PUBLIC_URL in .env}
    AIOQ_TRUSTED_PROXIES: ${AIOQ_TRUSTED_PROXIES:-}
    AIOQ_SECRET_KEY_FILE: /secrets/secret-key
    AIOQ_SIGNING_KEYS_DIR: /secrets/keys
    DATABASE_URL: postgres://aioq:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres:5432/aioq
    REDIS_URL: redis://redis:6379/0
  env_file:
    - path: .env
      required: false
  volumes:
    - secrets:/secrets:ro
    - data:/data
  depends_on:
    secrets: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

x-web: &web
  <<: *node
  # With an http URL the only proxy is the one below. With https there may be another, so `serve` asks how many.
  command:
    - sh
    - -c
    - |
      case "$$AIOQ_PUBLIC_URL" in [Hh][Tt][Tt][Pp]:*) export AIOQ_TRUSTED_PROXIES="$${AIOQ_TRUSTED_PROXIES:-1}" ;; esac
      exec aioq-site serve --host 0.0.0.0 --workers 2
  stop_grace_period: 15s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
    interval: 10s
    start_period: 60s

services:
  web1: *web
  web2: *web

  worker:
    <<: *node
    command: [celery, -A, aioq_site, worker, --concurrency, "2"]
    depends_on:
      web1: {condition: service_healthy}

  beat:
    <<: *node
    command: [celery, -A, aioq_site, beat]
    depends_on:
      web1: {condition: service_healthy}

  # Runs once, and leaves secrets that exist alone. It is the only service that can write them.
  secrets:
    build: .
    command: [aioq-site, create_secrets, /secrets]
    volumes:
      - secrets:/secrets

  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports:
      - ${AIOQ_LISTEN:-127.0.0.1:8080}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    # nginx looks the nodes up once, so it restarts when they are replaced.
    depends_on:
      web1: {condition: service_healthy, restart: true}
      web2: {condition: service_healthy, restart: true}

  postgres:
    image: postgres:15
    restart: unless-stopped
    # Its log would otherwise quote the statement and the row of every error.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: aioq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, aioq]
      interval: 5s
      start_period: 30s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
  secrets:
