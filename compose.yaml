# Prefect and MLflow on PostgreSQL, and optionally the jobs. docs/servers.md explains it.
#
#     echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#     docker compose up --detach --wait
#
# Neither server has a login, so their ports are published on loopback only.
name: oodlink

x-oodlink: &oodlink
  build:
    context: .
    args:
      USER_ID: ${USER_ID:-1000}
  init: true
  restart: unless-stopped

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 10s
  # The first start creates the tables.
  start_period: 3m

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: oodlink
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?Set it in the file .env.}
    configs:
      - source: databases
        target: /docker-entrypoint-initdb.d/databases.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *healthcheck
      # While it creates the databases, it listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=oodlink]

  prefect:
    <<: *oodlink
    command: [prefect, server, start, --host=0.0.0.0, --port=4200]
    environment:
      # Both drivers read PGPASSWORD. In a URL, a password would need escaping and reach the logs.
      PGPASSWORD: *password
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://oodlink@postgres/prefect
      # By default, any site that is open in a browser could start runs.
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://same-origin.invalid
      # Leases in memory would be lost in a restart, and with them the runs that hold them.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/prefect-ui
    ports:
      - 127.0.0.1:${PREFECT_PORT:-4200}:4200
    volumes:
      - prefect:/data
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]

  mlflow:
    <<: *oodlink
    # The server stores the models' files itself, so clients need no shared folder.
    command: [mlflow, server, --host=0.0.0.0, --port=5000, --workers=1, --artifacts-destination=/data/artifacts]
    environment:
      PGPASSWORD: *password
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://oodlink@postgres/mlflow
      MLFLOW_ENABLE_AI_GATEWAY: "false"
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    ports:
      - 127.0.0.1:${MLFLOW_PORT:-5000}:5000
    volumes:
      - mlflow:/data
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  jobs:
    <<: *oodlink
    profiles: [jobs]
    command: [oodlink, up, "/project/${JOBS_FILE:-examples/jobs.toml}"]
    # It listens on no port. With the host's addresses, its links also open in the host's browser.
    network_mode: host
    environment:
      PREFECT_API_URL: http://127.0.0.1:${PREFECT_PORT:-4200}/api
      MLFLOW_TRACKING_URI: http://127.0.0.1:${MLFLOW_PORT:-5000}
    # For the webhooks that the jobs file names.
    env_file:
      - {path: .env, required: false}
    volumes:
      - ${JOBS_FOLDER:-.}:/project
      - jobs:/data
    stop_grace_period: 45s
    depends_on:
      prefect: {condition: service_healthy}
      mlflow: {condition: service_healthy}

configs:
  databases:
    content: |
      CREATE DATABASE prefect;
      CREATE DATABASE mlflow;

volumes:
  jobs:
  mlflow:
  postgres:
  prefect:
