# Apply a ServiceAccount for each ConfigMap. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-apply-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur-examples:apply-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - apply-example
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
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - create
  - get
  - patch
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur-examples:apply-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur-examples:apply-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-apply-example
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: apply-example
  namespace: concur-examples
spec:
  action:
    apply:
      manifests: |
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: writer-{{name}}
  targets:
    resources:
    - configmaps
    namespaces:
    - concur-examples
    selector: purpose=settings
  serviceAccountName: concur-apply-example
