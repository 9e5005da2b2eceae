apiVersion: v1
kind: ServiceAccount
metadata:
  name: orderly
  annotations:
    # On EKS: a role with ../aws/worker-policy.json. Elsewhere, put AWS keys in the secret.
    eks.amazonaws.com/role-arn: arn:aws:iam::123456789012:role/orderly
