apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Keep serve.yaml or sync.yaml: serve sweeps on its own schedule. Both at once do no harm.
resources: [account.yaml, serve.yaml, sync.yaml]

images:
  - {name: orderly, newName: registry.example.com/orderly, newTag: v1.0.0}

# The generated name follows the content, so a changed configuration replaces the pods.
configMapGenerator:
  - {name: orderly, files: [orderly.yaml]}
