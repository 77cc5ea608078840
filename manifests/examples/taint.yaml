# Reserve nodes for batch work. Apply samples.yaml first.
# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: concur-taint-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: concur:concur-examples:taint-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - concur.dev
  resources:
  - batches
  resourceNames:
  - taint-example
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
  name: concur:concur-examples:taint-example
  namespace: concur-examples
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: concur:concur-examples:taint-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-taint-example
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: concur:concur-examples:taint-example
  labels:
    app.kubernetes.io/managed-by: concur
rules:
- apiGroups:
  - ""
  resources:
  - nodes
  verbs:
  - get
  - patch
  - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: concur:concur-examples:taint-example
  labels:
    app.kubernetes.io/managed-by: concur
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: concur:concur-examples:taint-example
subjects:
- kind: ServiceAccount
  namespace: concur-examples
  name: concur-taint-example
---
apiVersion: concur.dev/v1alpha1
kind: Batch
metadata:
  name: taint-example
  namespace: concur-examples
spec:
  action:
    taint:
      add:
      - key: dedicated
        value: batch
        effect: NoSchedule
  targets:
    resources:
    - nodes
    selector: pool=concur-examples
  serviceAccountName: concur-taint-example
