# Copy .env.example to .env and fill it in. docs/operations.md has the rest.
name: jide

x-logging: &logging {driver: local} # Unlike the default, it rotates its files.

x-jide: &jide
  build: .
  logging: *logging
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{path: .env, required: false}]
  environment:
    JIDE_SECRET_KEY: ${JIDE_SECRET_KEY:?see .env.example}
    JIDE_DATABASE_URL: postgres://jide:${POSTGRES_PASSWORD:?see .env.example}@postgres/jide
    JIDE_BROKER_URL: redis://:${REDIS_PASSWORD:?see .env.example}@redis:6379/0
    JIDE_MILVUS_URI: http://milvus:19530
    JIDE_MILVUS_TOKEN: root:${MILVUS_PASSWORD:?see .env.example}
    JIDE_LOG_FORMAT: ${JIDE_LOG_FORMAT:-json}
    JIDE_WEB_PROCESSES: ${JIDE_WEB_PROCESSES:-2}
  networks: [default, stores]
  volumes: ["shared:/var/lib/jide"]

x-running: &running
  <<: *jide
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
    milvus: {condition: service_healthy}

x-store: &store
  restart: unless-stopped
  logging: *logging
  networks: [stores]

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 10s
  retries: 6
  start_period: 5m

services:
  migrate:
    <<: *jide
    command: [prepare]
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *running
    command: [web, --host=0.0.0.0]
    ports: ["${WEB_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://localhost:8000/healthz")

  worker:
    <<: *running
    command: [worker]
    cpu_shares: 128 # On a busy host, requests come first.

  beat:
    <<: *running
    command: [beat]

  postgres:
    <<: *store
    image: postgres:18.1
    # An error can quote a statement or a value, which is customers' text.
    command:
      - --max_connections=500
      - --jit=off
      - --random_page_cost=1.1
      - --autovacuum_naptime=10s
      - --log_min_messages=fatal
      - --log_min_error_statement=panic
    environment:
      POSTGRES_USER: jide
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see .env.example}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale-provider=builtin --builtin-locale=C.UTF-8
    shm_size: 256mb
    stop_grace_period: 1m
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *healthcheck
      # By TCP, since the server that sets up a new database listens on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=jide]

  redis:
    <<: *store
    image: redis:8.2.3
    # It keeps nothing on disk: sweeps ask again for whatever it loses.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see .env.example}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see .env.example}
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  milvus:
    <<: *store
    image: milvusdb/milvus:v2.6.16
    command: [milvus, run, standalone]
    security_opt: ["seccomp:unconfined"] # As in Milvus's own compose file.
    user: root # Some of its images name another user, who cannot write to a new volume.
    environment:
      ETCD_ENDPOINTS: etcd:2379
      MINIO_ADDRESS: minio:9000
      MINIO_REGION: us-east-1
      MINIO_ACCESS_KEY_ID: milvus
      MINIO_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?see .env.example}
      MQ_TYPE: woodpecker
      # With a filter on the customer, that index misses some of the nearest rows.
      QUERYNODE_SEGCORE_INTERIMINDEX_ENABLEINDEX: "false"
      COMMON_SECURITY_AUTHORIZATIONENABLED: "true"
      COMMON_SECURITY_DEFAULTROOTPASSWORD: ${MILVUS_PASSWORD:?see .env.example}
    volumes: ["milvus:/var/lib/milvus"]
    depends_on:
      etcd: {condition: service_healthy}
      minio: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test: [CMD, curl, --fail, "http://localhost:9091/healthz"]

  etcd:
    <<: *store
    image: quay.io/coreos/etcd:v3.5.25
    command:
      - etcd
      - --data-dir=/etcd
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --auto-compaction-mode=revision
      - --auto-compaction-retention=1000
    volumes: ["etcd:/etcd"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, etcdctl, endpoint, health]

  minio:
    <<: *store
    image: milvusdb/minio:RELEASE.2024-12-18T13-15-44Z # MinIO's own images need a login.
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: milvus
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?see .env.example}
    volumes: ["minio:/data"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, curl, --fail, "http://localhost:9000/minio/health/live"]

networks:
  stores: {internal: true}

volumes:
  shared:
  postgres:
  milvus:
  etcd:
  minio:
