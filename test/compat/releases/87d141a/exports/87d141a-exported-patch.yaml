apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-87d141a-exported-patch
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-patch
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - "87d141a-exported-patch"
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
  - ""
  resources:
  - secrets
  verbs:
  - get
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-patch
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-patch
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-patch
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - compat-87d141a.example.com
  resources:
  - tallies
  verbs:
  - get
  - patch
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-patch
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-patch
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-patch
---
apiVersion: v1
kind: Secret
metadata:
  name: "87d141a-exported-patch-input"
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
immutable: true
data:
  patch: W3sib3AiOiJhZGQiLCJwYXRoIjoiL3NwZWMvbWFya3MvLSIsInZhbHVlIjoieCJ9XQ==
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: "87d141a-exported-patch"
  namespace: concur
spec:
  action:
    patch:
      type: json
  targets:
    resources:
    - tallies.compat-87d141a.example.com
    namespaces:
    - compat-87d141a
    selector: batch=87d141a-exported-patch
  serviceAccountName: concur-87d141a-exported-patch
  inputSecret: "87d141a-exported-patch-input"
