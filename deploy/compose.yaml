# Three NATS servers, two gateways and two workers. docs/operations.md has the steps.

x-hardened: &hardened
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-nats: &nats
  <<: *hardened
  image: nats:2.15.1-alpine
  command: [--config, /etc/nats/cluster.conf]
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz"]
    interval: 5s
    start_period: 60s

x-nats-environment: &nats-environment
  NATS_LISTEN: 0.0.0.0:4222
  NATS_CLUSTER_LISTEN: 0.0.0.0:6222
  NATS_MONITOR_LISTEN: 127.0.0.1:8222
  NATS_STORE_DIR: /data
  NATS_ROUTES: >-
    [nats://route:${NATS_ROUTE_PASSWORD}@nats-1:6222,
    nats://route:${NATS_ROUTE_PASSWORD}@nats-2:6222,
    nats://route:${NATS_ROUTE_PASSWORD}@nats-3:6222]
  NATS_ROUTE_PASSWORD: ${NATS_ROUTE_PASSWORD:?run ./make-env.sh}
  NATS_NODE_PASSWORD: ${NATS_NODE_PASSWORD:?run ./make-env.sh}
  NATS_CLIENT_PASSWORD: ${NATS_CLIENT_PASSWORD:?run ./make-env.sh}
  NATS_READER_PASSWORD: ${NATS_READER_PASSWORD:?run ./make-env.sh}

x-node: &node
  <<: *hardened
  image: herdcall:0.1.0
  init: true
  tmpfs: [/tmp]
  # Longer than the 25 s that a node takes at most to drain.
  stop_grace_period: 40s
  environment:
    HERDCALL_CONFIG: /etc/herdcall/herdcall.json5
    HERDCALL_NATS: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
    HERDCALL_TOKEN: ${HERDCALL_TOKEN:?run ./make-env.sh}
    NATS_USER: node
    NATS_PASSWORD: ${NATS_NODE_PASSWORD:?run ./make-env.sh}
  depends_on:
    nats-1: { condition: service_healthy }
    nats-2: { condition: service_healthy }
    nats-3: { condition: service_healthy }

x-gateway: &gateway
  <<: *node
  command: [start, --host, 0.0.0.0, --agents, none]
  volumes:
    - ./herdcall.json5:/etc/herdcall/herdcall.json5:ro
    - /var/lib/herdcall

x-worker: &worker
  <<: *node
  command: [start, --host, 0.0.0.0]
  env_file: providers.env
  volumes:
    - ./herdcall.json5:/etc/herdcall/herdcall.json5:ro
    - /var/lib/herdcall
    # Shared, because a run can move to the other worker between two tool calls.
    - workspace:/workspace

services:
  nats-1:
    <<: *nats
    environment: { <<: *nats-environment, NATS_SERVER_NAME: nats-1 }
    volumes: ["./nats:/etc/nats:ro", "nats-1:/data"]
  nats-2:
    <<: *nats
    environment: { <<: *nats-environment, NATS_SERVER_NAME: nats-2 }
    volumes: ["./nats:/etc/nats:ro", "nats-2:/data"]
  nats-3:
    <<: *nats
    environment: { <<: *nats-environment, NATS_SERVER_NAME: nats-3 }
    volumes: ["./nats:/etc/nats:ro", "nats-3:/data"]
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:7400:7400"]
  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:7401:7400"]
  worker-1: *worker
  worker-2: *worker

volumes:
  nats-1:
  nats-2:
  nats-3:
  workspace:
