apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-87d141a-exported-migrate
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-migrate
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - "87d141a-exported-migrate"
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-migrate
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-migrate
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-migrate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: concur:concur:87d141a-exported-migrate
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - "87d141a-exported-migrate.compat-87d141a.example.com"
  resources:
  - widgets
  verbs:
  - get
  - patch
  - list
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  resourceNames:
  - widgets.87d141a-exported-migrate.compat-87d141a.example.com
  verbs:
  - get
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions/status
  resourceNames:
  - widgets.87d141a-exported-migrate.compat-87d141a.example.com
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: concur:concur:87d141a-exported-migrate
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: concur:concur:87d141a-exported-migrate
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-migrate
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: "87d141a-exported-migrate"
  namespace: concur
spec:
  action:
    migrate:
      settle: 2s
  targets:
    resources:
    - widgets.87d141a-exported-migrate.compat-87d141a.example.com
  serviceAccountName: concur-87d141a-exported-migrate
