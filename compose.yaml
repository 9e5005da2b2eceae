# The demo, end to end: files uploaded to a bucket reach PostgreSQL through a webhook.
# The passwords are public, which is why every port is bound to loopback.
name: orderly

x-minio-image: &minio-image ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-10-26T00-00-00Z}
x-token: &token ${ORDERLY_TOKEN:-demo-token}
x-mc: &mc
  MC_HOST_store: http://orderly:demo-password@minio:9000

services:
  postgres:
    image: postgres:18-alpine
    environment:
      POSTGRES_USER: orderly
      POSTGRES_PASSWORD: demo-password
      POSTGRES_DB: orderly
    ports: ["127.0.0.1:${POSTGRES_PORT:-5432}:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, orderly]
      interval: 2s
      retries: 30

  minio:
    image: *minio-image
    command: [server, /data]
    environment:
      <<: *mc
      MINIO_ROOT_USER: orderly
      MINIO_ROOT_PASSWORD: demo-password
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
      MINIO_NOTIFY_WEBHOOK_ENABLE_ORDERLY: "on"
      MINIO_NOTIFY_WEBHOOK_ENDPOINT_ORDERLY: http://worker:8080/events
      MINIO_NOTIFY_WEBHOOK_AUTH_TOKEN_ORDERLY: *token
      # Without a queue, an event is lost while the worker is down.
      MINIO_NOTIFY_WEBHOOK_QUEUE_DIR_ORDERLY: /queue
    ports: ["127.0.0.1:${MINIO_PORT:-9000}:9000"]
    volumes: ["minio:/data", "queue:/queue"]
    healthcheck:
      test: [CMD, mc, ready, store]
      interval: 2s
      retries: 30

  bucket:
    image: *minio-image
    entrypoint: [sh, -ec]
    command:
      - |
        mc mb --ignore-existing store/exports
        mc event add --ignore-existing store/exports arn:minio:sqs::ORDERLY:webhook --event put,delete --prefix orders/
    environment: *mc
    depends_on:
      minio: {condition: service_healthy}

  worker:
    build: .
    environment:
      DATABASE_URL: postgres://orderly:demo-password@postgres:5432/orderly
      AWS_ENDPOINT_URL: http://minio:9000
      AWS_REGION: us-east-1
      AWS_ACCESS_KEY_ID: orderly
      AWS_SECRET_ACCESS_KEY: demo-password
      AWS_EC2_METADATA_DISABLED: "true"
      ORDERLY_TOKEN: *token
    ports: ["127.0.0.1:${ORDERLY_PORT:-8080}:8080"]
    volumes: ["./deploy/compose/orderly.yaml:/etc/orderly/orderly.yaml:ro"]
    read_only: true
    tmpfs: [/tmp]
    restart: on-failure
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 2s
      retries: 30
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}

  # After the worker, so that the files come as events and not with its first sweep.
  upload:
    image: *minio-image
    entrypoint: [sh, -ec]
    command: ["mc cp --recursive /demo/exports/ store/exports/orders/"]
    environment: *mc
    volumes: ["./testdata/demo:/demo:ro"]
    depends_on:
      worker: {condition: service_healthy}

volumes:
  postgres:
  minio:
  queue:
