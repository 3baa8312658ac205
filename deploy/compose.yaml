# Every role in a container of its own, with Kafka as the score log. docs/deploy.md has the steps.
name: rankcast

x-role: &role
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  # Docker's default of ten seconds would kill a gateway that is still letting its connections go.
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  volumes:
    - ./rankcast.toml:/etc/rankcast.toml:ro
  # A role waits for its stores by itself, so they need only be started.
  depends_on: [kafka, postgres, redis]
  environment: &stores
    RANKCAST_CONFIG: /etc/rankcast.toml
    RANKCAST_KAFKA: kafka:9092
    RANKCAST_REDIS_URL: redis://redis:6379
    RANKCAST_POSTGRES_URL: postgresql://rankcast:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/rankcast

services:
  gateway:
    <<: *role
    command: [gateway, --host, 0.0.0.0]
    environment:
      <<: *stores
      RANKCAST_REPORT_KEY: ${RANKCAST_REPORT_KEY:?set it in deploy/.env}
      RANKCAST_ADMIN_KEY: ${RANKCAST_ADMIN_KEY:?set it in deploy/.env}
      RANKCAST_METRICS_KEY: ${RANKCAST_METRICS_KEY:-}
      RANKCAST_TOKEN_SECRET: ${RANKCAST_TOKEN_SECRET:?set it in deploy/.env}
    ports:
      - 127.0.0.1:8000:8000
    ulimits:
      nofile: 65536
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 60s

  apply:
    <<: *role
    command: [worker, apply]

  ledger:
    <<: *role
    command: [worker, ledger]
    environment:
      <<: *stores
      RANKCAST_WEBHOOK_SECRET: ${RANKCAST_WEBHOOK_SECRET:-}  # needed once rankcast.toml has a webhook

  intake:
    <<: *role
    command: [worker, intake]

  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    stop_grace_period: 2m  # it closes its log files, or else checks them at the next start
    environment:
      CLUSTER_ID: cmFua2Nhc3QtY29tcG9zZQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # With no second broker to hold a copy, only the disk makes an acknowledged report survive a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes:
      - kafka:/var/lib/kafka/data

  postgres:
    image: postgres:18
    restart: unless-stopped
    stop_grace_period: 2m  # it writes a checkpoint as it stops
    command: [postgres, -c, shared_buffers=512MB, -c, max_wal_size=4GB, -c, checkpoint_timeout=15min]
    shm_size: 256mb
    environment:
      POSTGRES_USER: rankcast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql

  redis:
    image: redis:8
    restart: unless-stopped
    stop_grace_period: 2m  # it writes its snapshot as it stops
    # Rankings are rebuilt from the ledger, so the only snapshot is at shutdown. docs/deploy.md explains the huge pages.
    command: [redis-server, --maxmemory-policy, noeviction, --save, "", --shutdown-on-sigterm, save, --disable-thp, "no"]
    environment:
      JE_MALLOC_CONF: thp:always
    volumes:
      - redis:/data

volumes:
  kafka:
  postgres:
  redis:
