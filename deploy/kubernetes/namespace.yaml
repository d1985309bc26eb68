apiVersion: v1
kind: Namespace
metadata:
  name: herdcall
  labels:
    pod-security.kubernetes.io/enforce: restricted
