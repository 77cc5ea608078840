# Edit ConfigMaps, each by its own name. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-edit-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur-examples:edit-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - edit-example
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
  - configmaps
  verbs:
  - get
  - patch
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: concur:concur-examples:edit-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur-examples:edit-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-edit-example
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: edit-example
  namespace: concur-examples
spec:
  action:
    edit:
      jq: ".data.url = \"https://\" + .metadata.name + \".\" + $domain"
      args:
        domain: example.com
  targets:
    resources:
    - configmaps
    namespaces:
    - concur-examples
    selector: purpose=settings
  serviceAccountName: concur-edit-example
