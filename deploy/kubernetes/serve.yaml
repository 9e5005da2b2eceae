apiVersion: apps/v1
kind: Deployment
metadata:
  name: orderly
spec:
  replicas: 2
  selector:
    matchLabels: {app: orderly}
  template:
    metadata:
      labels: {app: orderly}
    spec:
      serviceAccountName: orderly
      terminationGracePeriodSeconds: 60
      volumes:
        - {name: config, configMap: {name: orderly}}
        - {name: tmp, emptyDir: {}}
      containers:
        - name: orderly
          image: orderly
          args: [serve, --json]
          envFrom:
            - secretRef: {name: orderly}
          ports:
            - {name: http, containerPort: 8080}
          # Only readiness depends on the database, since a restart would not bring that back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 6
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
---
apiVersion: v1
kind: Service
metadata:
  name: orderly
spec:
  selector: {app: orderly}
  ports:
    - {name: http, port: 8080, targetPort: http}
