apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  serviceName: nats
  replicas: 3
  # No server is ready until a majority is up.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: nats }
  template:
    metadata:
      labels: { app: nats }
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app: nats }
      containers:
        - name: nats
          image: nats:2.15.1-alpine
          args: [--config, /etc/nats/cluster.conf, --pid, /data/nats.pid]
          ports:
            - { name: client, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          env:
            - name: NATS_SERVER_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: NATS_ROUTE_PASSWORD
              valueFrom: { secretKeyRef: { name: logins, key: NATS_ROUTE_PASSWORD } }
            - name: NATS_NODE_PASSWORD
              valueFrom: { secretKeyRef: { name: logins, key: NATS_NODE_PASSWORD } }
            - name: NATS_CLIENT_PASSWORD
              valueFrom: { secretKeyRef: { name: logins, key: NATS_CLIENT_PASSWORD } }
            - name: NATS_READER_PASSWORD
              valueFrom: { secretKeyRef: { name: logins, key: NATS_READER_PASSWORD } }
            - { name: NATS_LISTEN, value: "0.0.0.0:4222" }
            - { name: NATS_CLUSTER_LISTEN, value: "0.0.0.0:6222" }
            - { name: NATS_MONITOR_LISTEN, value: "0.0.0.0:8222" }
            - { name: NATS_STORE_DIR, value: /data }
            - name: NATS_ROUTES
              value: >-
                [nats://route:$(NATS_ROUTE_PASSWORD)@nats-0.nats:6222,
                nats://route:$(NATS_ROUTE_PASSWORD)@nats-1.nats:6222,
                nats://route:$(NATS_ROUTE_PASSWORD)@nats-2.nats:6222]
          lifecycle:
            # Hands over leadership and clients before it stops.
            preStop: { exec: { command: [nats-server, --signal, ldm=/data/nats.pid] } }
          # Passes once every stream has caught up, so that a rollout never leaves only one current copy.
          startupProbe: { httpGet: { path: /healthz, port: monitor }, timeoutSeconds: 5, failureThreshold: 90 }
          readinessProbe: { httpGet: { path: "/healthz?js-server-only=true", port: monitor }, timeoutSeconds: 5 }
          livenessProbe: { httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: nats } }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: nats
spec:
  clusterIP: None
  # The servers must find each other before any of them is ready.
  publishNotReadyAddresses: true
  selector: { app: nats }
  ports:
    - { name: client, port: 4222 }
    - { name: cluster, port: 6222 }
---
# Only the client port is open to other pods: monitoring has no login.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nats
spec:
  podSelector:
    matchLabels: { app: nats }
  ingress:
    - ports: [{ port: 4222 }]
    - from: [{ podSelector: { matchLabels: { app: nats } } }]
      ports: [{ port: 6222 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nats
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: nats }
