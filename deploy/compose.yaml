# Make the two secrets once, and keep the file:
#
#   cd deploy
#   printf 'POSTGRES_PASSWORD=%s\nDELEGANT_SECRET_KEY=%s\n' "$(openssl rand -hex 16)" "$(openssl rand -hex 32)" > .env
#   docker compose up --build

name: delegant

x-node: &node
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    DELEGANT_DATABASE_URL: postgres://delegant:${POSTGRES_PASSWORD:?}@database/delegant
    DELEGANT_SECRET_KEY: ${DELEGANT_SECRET_KEY:?}
  depends_on:
    database: {condition: service_healthy}
  restart: unless-stopped
  stop_grace_period: 20s

services:
  database:
    image: postgres:15
    environment:
      POSTGRES_USER: delegant
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the image's first start listens on its socket alone, and then restarts.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, delegant]
      interval: 2s
      retries: 30
    restart: unless-stopped
  node-1:
    <<: *node
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["node-1:/data"]
  node-2:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["node-2:/data"]

volumes:
  database:
  node-1:
  node-2:
