# Set POSTGRES_PASSWORD and LEAFID_ADMIN_TOKEN, for instance in .env. See docs/deployment.md.
name: leafid

services:
  proxy:
    image: haproxy:2.6-alpine
    ports:
      - "${LEAFID_LISTEN:-127.0.0.1:8000}:8000"
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8000/readyz"]
      interval: 10s
      start_period: 120s
    depends_on:
      - leafid
    stop_grace_period: 100s # it stops first, and carries the servers' last requests
    restart: unless-stopped

  leafid:
    build: .
    init: true
    environment:
      LEAFID_DATABASE_URL: postgresql://leafid@postgres/leafid
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for instance to the output of openssl rand -hex 24}
      LEAFID_ADMIN_TOKEN: ${LEAFID_ADMIN_TOKEN:?set it in .env, for instance to the output of openssl rand -hex 24}
      LEAFID_TRUSTED_PROXIES: "*" # the servers publish no port, so only the proxy reaches them
    env_file:
      - path: .env # any other LEAFID_* setting
        required: false
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 100s # more than LEAFID_UPLOAD_TIMEOUT and LEAFID_JOB_TIMEOUT together
    restart: unless-stopped

  postgres:
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: leafid
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for instance to the output of openssl rand -hex 24}
    volumes:
      - library:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since during its first start Postgres runs for a while on its socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "leafid"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

volumes:
  library:
