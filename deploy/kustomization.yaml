# kubectl apply -k deploy. docs/operations.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: herdcall

resources:
  - kubernetes/namespace.yaml
  - kubernetes/nats.yaml
  - kubernetes/gateway.yaml
  - kubernetes/worker.yaml

images:
  # Add `newName` with the registry that you pushed the image to.
  - name: herdcall
    newTag: 0.1.0

configMapGenerator:
  - name: nats
    files: [nats/cluster.conf, nats/logins.conf]
  - name: herdcall
    files: [herdcall.json5]

secretGenerator:
  - name: logins
    envs: [.env]
  - name: providers
    envs: [providers.env]
