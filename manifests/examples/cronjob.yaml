# Every night, delete scratch ConfigMaps older than a day. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clean-scratch
  namespace: concur-examples
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: clean-scratch
  namespace: concur-examples
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - watch
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: clean-scratch
  namespace: concur-examples
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: clean-scratch
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: clean-scratch
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: clean-scratch
  namespace: concur-examples
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          serviceAccountName: clean-scratch
          restartPolicy: Never
          nodeSelector:
            kubernetes.io/os: linux
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
          - name: main
            image: localhost/concur:dev
            command:
            - /nodejs/bin/node
            - /app/kubectl-concur.mjs
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
            args:
            - delete
            - configmaps
            - "--selector=purpose=scratch"
            - "--where=age > duration(\"24h\")"
            - "--in-process"
            - "--yes"
            env:
            - name: XDG_STATE_HOME
              value: /state
            volumeMounts:
            - name: state
              mountPath: /state
          volumes:
          - name: state
            emptyDir: {}
