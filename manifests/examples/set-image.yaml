# Move Deployments' images to another registry. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-set-image-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur-examples:set-image-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - set-image-example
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
  name: concur:concur-examples:set-image-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur-examples:set-image-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-set-image-example
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: set-image-example
  namespace: concur-examples
spec:
  action:
    set-image:
      replace:
        old.example: new.example
  targets:
    resources:
    - deployments.apps
    namespaces:
    - concur-examples
    selector: app=web
  serviceAccountName: concur-set-image-example
