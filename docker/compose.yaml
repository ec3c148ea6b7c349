# Needs three passwords in docker/.env: see docs/stack.md. Only the dashboard is published, on loopback.
name: rumorscope

x-rumorscope: &rumorscope
  image: rumorscope:local
  pull_policy: never # `migrate` builds it
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    RUMORSCOPE_HOME: /data
    RUMORSCOPE_GRAPH_URL: bolt://neo4j:${NEO4J_PASSWORD:?set it in docker/.env}@neo4j:7687
    RUMORSCOPE_DATABASE_URL: postgresql://rumorscope:${POSTGRES_PASSWORD:?set it in docker/.env}@postgres:5432/rumorscope
    RUMORSCOPE_BROKER_URL: redis://:${VALKEY_PASSWORD:?set it in docker/.env}@valkey:6379/0
    RUMORSCOPE_PUBLIC_URL: ${PUBLIC_URL:-http://localhost:${DASHBOARD_PORT:-8050}}
    # Passed on where they are set.
    RUMORSCOPE_ALERT_URLS:
    RUMORSCOPE_WEBHOOK_URL:
    RUMORSCOPE_ALERT_WORDS:
    RUMORSCOPE_ALERT_THRESHOLD:
    RUMORSCOPE_DIGEST_AT:
    RUMORSCOPE_SCHEDULE_SECONDS:
    RUMORSCOPE_RETRAIN_HOURS:
    HTTPS_PROXY:
    NO_PROXY:
  volumes:
    - models:/cache

# Only the scheduler keeps its home, for the inbox. An upgrade from 0.1.0 finds the old files there.
x-home: &home
  - home:/data
  - models:/cache

x-long-running: &long-running
  <<: *rumorscope
  restart: unless-stopped
  stop_grace_period: 2m
  depends_on:
    migrate: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, rumorscope, doctor]
    interval: 1m
    timeout: 45s
    start_period: 2m

x-server: &server
  restart: unless-stopped
  stop_grace_period: 2m

services:
  neo4j:
    <<: *server
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set it in docker/.env}
      NEO4J_server_http_enabled: "false"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGE_CACHE:-2g}
      NEO4J_db_memory_transaction_max: 1g
      NEO4J_db_transaction_monitor_check_interval: 500ms
      NEO4J_db_checkpoint: volume
      NEO4J_db_checkpoint_interval_volume: 512m
      NEO4J_db_tx__log_preallocate: "false"
      NEO4J_db_tx__log_rotation_size: 64m
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
    volumes:
      - neo4j:/data
    healthcheck:
      test: [CMD-SHELL, 'NEO4J_USERNAME=neo4j NEO4J_PASSWORD="$${NEO4J_AUTH#neo4j/}" cypher-shell "RETURN 1"']
      interval: 30s
      timeout: 20s
      start_period: 5m

  postgres:
    <<: *server
    image: postgres:17
    shm_size: 256m
    environment:
      POSTGRES_USER: rumorscope
      POSTGRES_DB: rumorscope
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image's set-up runs a temporary server on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=rumorscope]
      interval: 10s
      start_period: 1m

  valkey:
    <<: *server
    image: valkey/valkey:9
    user: valkey
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?set it in docker/.env}
    # Settings on standard input keep the password out of the process list.
    command:
      - sh
      - -c
      - |
        exec valkey-server - <<END
        requirepass "$$REDISCLI_AUTH"
        appendonly yes
        save ""
        END
    volumes:
      - valkey:/data
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 10s
      start_period: 1m

  migrate:
    <<: *rumorscope
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: rumorscope migrate
    volumes: *home
    depends_on:
      neo4j: { condition: service_healthy }
      postgres: { condition: service_healthy }
      valkey: { condition: service_healthy }

  worker-cpu:
    <<: *long-running
    command: rumorscope worker --queue cpu ${CPU_CONCURRENCY:+--concurrency ${CPU_CONCURRENCY}}

  worker-gpu:
    <<: *long-running
    command: rumorscope worker --queue gpu ${GPU_CONCURRENCY:+--concurrency ${GPU_CONCURRENCY}}

  scheduler: # it runs the watches too
    <<: *long-running
    command: rumorscope scheduler
    volumes: *home

  dashboard:
    <<: *long-running
    command: rumorscope serve --host 0.0.0.0 --port 8050
    ports:
      - 127.0.0.1:${DASHBOARD_PORT:-8050}:8050
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8050/health')"]
      interval: 30s
      start_period: 2m

volumes:
  home:
  models:
  neo4j:
  postgres:
  valkey:
