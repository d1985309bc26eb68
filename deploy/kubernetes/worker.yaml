apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app: worker }
  template:
    metadata:
      labels: { app: worker }
    spec:
      # Longer than the 25 s that a node takes at most to drain.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: worker }
      containers:
        - name: herdcall
          image: herdcall
          args: [start, --host, 0.0.0.0]
          ports:
            - { name: http, containerPort: 7400 }
          env:
            - { name: HERDCALL_CONFIG, value: /etc/herdcall/herdcall.json5 }
            - name: HERDCALL_NATS
              value: nats://nats-0.nats:4222,nats://nats-1.nats:4222,nats://nats-2.nats:4222
            - { name: NATS_USER, value: node }
            - name: NATS_PASSWORD
              valueFrom: { secretKeyRef: { name: logins, key: NATS_NODE_PASSWORD } }
            - name: HERDCALL_TOKEN
              valueFrom: { secretKeyRef: { name: logins, key: HERDCALL_TOKEN } }
          envFrom:
            - secretRef: { name: providers }
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 60 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 3 }
          # Not /readyz: restarting a node does nothing for a NATS outage.
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5, failureThreshold: 6 }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/herdcall, readOnly: true }
            - { name: state, mountPath: /var/lib/herdcall }
            - { name: tmp, mountPath: /tmp }
            - { name: workspace, mountPath: /workspace }
      volumes:
        - { name: config, configMap: { name: herdcall } }
        - { name: state, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        - { name: workspace, persistentVolumeClaim: { claimName: workspace } }
---
# Shared, because a run can move to another worker between two tool calls.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: workspace
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: worker }
