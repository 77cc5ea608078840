# Scale Deployments to zero. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-scale-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur-examples:scale-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - scale-example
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
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments/scale
  verbs:
  - get
  - patch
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
  name: concur:concur-examples:scale-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur-examples:scale-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-scale-example
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: scale-example
  namespace: concur-examples
spec:
  action:
    scale:
      replicas: 0
  targets:
    resources:
    - deployments.apps
    namespaces:
    - concur-examples
    selector: app=reports
  serviceAccountName: concur-scale-example
