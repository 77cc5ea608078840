apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-87d141a-exported-create
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-create
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - "87d141a-exported-create"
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
  resourceNames:
  - "87d141a-exported-create-input"
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-create
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-create
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur:87d141a-exported-create
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - compat-87d141a.example.com
  resources:
  - tallies
  verbs:
  - create
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur:87d141a-exported-create
  namespace: compat-87d141a
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur:87d141a-exported-create
subjects:
- kind: ServiceAccount
  namespace: concur
  name: concur-87d141a-exported-create
---
apiVersion: v1
kind: Secret
metadata:
  name: "87d141a-exported-create-input"
  namespace: concur
  labels:
    app.kubernetes.io/managed-by: concur
immutable: true
data:
  manifests.json: W3siYXBpVmVyc2lvbiI6ImNvbXBhdC04N2QxNDFhLmV4YW1wbGUuY29tL3YxIiwia2luZCI6IlRhbGx5IiwibWV0YWRhdGEiOnsiZ2VuZXJhdGVOYW1lIjoiODdkMTQxYS1leHBvcnRlZC1jcmVhdGUtIiwibGFiZWxzIjp7ImJhdGNoIjoiODdkMTQxYS1leHBvcnRlZC1jcmVhdGUifX0sInNwZWMiOnsiaW5kZXgiOjAsImNvdW50IjoyfX0seyJhcGlWZXJzaW9uIjoiY29tcGF0LTg3ZDE0MWEuZXhhbXBsZS5jb20vdjEiLCJraW5kIjoiVGFsbHkiLCJtZXRhZGF0YSI6eyJnZW5lcmF0ZU5hbWUiOiI4N2QxNDFhLWV4cG9ydGVkLWNyZWF0ZS0iLCJsYWJlbHMiOnsiYmF0Y2giOiI4N2QxNDFhLWV4cG9ydGVkLWNyZWF0ZSJ9fSwic3BlYyI6eyJpbmRleCI6MSwiY291bnQiOjJ9fV0=
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: "87d141a-exported-create"
  namespace: concur
spec:
  action:
    create: {}
  targets:
    namespaces:
    - compat-87d141a
  serviceAccountName: concur-87d141a-exported-create
  inputSecret: "87d141a-exported-create-input"
