# Restart Deployments. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-restart-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur-examples:restart-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - restart-example
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - create
  - update
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - patch
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur-examples:restart-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur-examples:restart-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-restart-example
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: restart-example
  namespace: concur-examples
spec:
  action:
    restart: {}
  targets:
    resources:
    - deployments.apps
    namespaces:
    - concur-examples
    selector: app=web
  serviceAccountName: concur-restart-example
