apiVersion: batch/v1
kind: CronJob
metadata:
  name: orderly-sync
spec:
  schedule: "15 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      # A second try mends neither a failure (1), the configuration (2) nor a rejected file (3).
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [1, 2, 3]}
      template:
        spec:
          serviceAccountName: orderly
          restartPolicy: Never
          volumes:
            - {name: config, configMap: {name: orderly}}
            - {name: tmp, emptyDir: {}}
          containers:
            - name: orderly
              image: orderly
              args: [sync, --json]
              envFrom:
                - secretRef: {name: orderly}
              volumeMounts:
                - {name: config, mountPath: /etc/orderly, readOnly: true}
                - {name: tmp, mountPath: /tmp}
              resources:
                requests: {cpu: 250m, memory: 256Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
