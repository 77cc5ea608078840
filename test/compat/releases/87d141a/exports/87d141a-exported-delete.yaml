apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-87d141a-exported-delete
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-delete
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - "87d141a-exported-delete"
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
  name: concur:concur:87d141a-exported-delete
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-delete
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-delete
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
  - delete
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-delete
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-delete
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-delete
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: "87d141a-exported-delete"
  namespace: concur
spec:
  action:
    delete: {}
  targets:
    resources:
    - tallies.compat-87d141a.example.com
    namespaces:
    - compat-87d141a
    selector: batch=87d141a-exported-delete
  serviceAccountName: concur-87d141a-exported-delete
