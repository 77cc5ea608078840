apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-87d141a-exported-restart
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-restart
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - "87d141a-exported-restart"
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
  name: concur:concur:87d141a-exported-restart
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-restart
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-restart
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-restart
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-restart
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-restart
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-restart
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: "87d141a-exported-restart"
  namespace: concur
spec:
  action:
    restart: {}
  targets:
    resources:
    - deployments
    namespaces:
    - compat-87d141a
    selector: batch=87d141a-exported-restart
  serviceAccountName: concur-87d141a-exported-restart
