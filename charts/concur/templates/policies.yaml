# Written by "npm run generate". Do not edit.
---
{{- if .Values.namespaces }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: concur-batch-authors
  labels:
    app.kubernetes.io/managed-by: concur
  annotations:
    helm.sh/resource-policy: keep
    concur.dev/kept-by-chart: "true"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - concur.dev
      apiVersions:
      - "*"
      resources:
      - batches
      operations:
      - CREATE
      - UPDATE
      scope: "*"
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  validations:
  - expression: "oldObject != null && object.spec == oldObject.spec || authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()"
    message: a Batch runs Jobs, so only those who may create Jobs in this namespace may create or change one
    reason: Forbidden
  - expression: "object.metadata.?annotations[?'concur.dev/submitted-by'].orValue('') in ['', request.userInfo.username] || oldObject != null && object.metadata.?annotations[?'concur.dev/submitted-by'].orValue('') == oldObject.metadata.?annotations[?'concur.dev/submitted-by'].orValue('') || authorizer.group('').resource('users').check('impersonate').allowed()"
    message: the annotation concur.dev/submitted-by must name the user who sets it
    reason: Forbidden
  - expression: "oldObject != null && object.spec == oldObject.spec || request.namespace in '{{ join "," .Values.namespaces }}'.split(',')"
    message: "concur runs batches only in these namespaces: {{ join "," .Values.namespaces }}"
    reason: Forbidden
{{- else }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: concur-batch-authors
  labels:
    app.kubernetes.io/managed-by: concur
  annotations:
    helm.sh/resource-policy: keep
    concur.dev/kept-by-chart: "true"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - concur.dev
      apiVersions:
      - "*"
      resources:
      - batches
      operations:
      - CREATE
      - UPDATE
      scope: "*"
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  validations:
  - expression: "oldObject != null && object.spec == oldObject.spec || authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()"
    message: a Batch runs Jobs, so only those who may create Jobs in this namespace may create or change one
    reason: Forbidden
  - expression: "object.metadata.?annotations[?'concur.dev/submitted-by'].orValue('') in ['', request.userInfo.username] || oldObject != null && object.metadata.?annotations[?'concur.dev/submitted-by'].orValue('') == oldObject.metadata.?annotations[?'concur.dev/submitted-by'].orValue('') || authorizer.group('').resource('users').check('impersonate').allowed()"
    message: the annotation concur.dev/submitted-by must name the user who sets it
    reason: Forbidden
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: concur-batch-authors
  labels:
    app.kubernetes.io/managed-by: concur
  annotations:
    helm.sh/resource-policy: keep
    concur.dev/kept-by-chart: "true"
spec:
  policyName: concur-batch-authors
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: concur-coordinator-limits
  labels:
    app.kubernetes.io/managed-by: concur
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - "*"
      resources:
      - roles
      - clusterroles
      operations:
      - DELETE
      scope: "*"
    - apiGroups:
      - batch
      apiVersions:
      - "*"
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
      - DELETE
      scope: "*"
    - apiGroups:
      - ""
      apiVersions:
      - "*"
      resources:
      - configmaps
      operations:
      - CREATE
      - UPDATE
      scope: "*"
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
  matchConditions:
  - name: is-the-coordinator
    expression: "request.userInfo.username == 'system:serviceaccount:concur-system:concur-coordinator'"
  validations:
  - expression: "(object == null || object.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'concur') && ((oldObject == null || oldObject.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'concur') || request.resource.resource == 'configmaps' && request.namespace == 'concur-system' && request.name == 'concur-ledger')"
    message: "the coordinator may write only concur's own objects"
    reason: Forbidden
  - expression: "request.resource.group != 'rbac.authorization.k8s.io' || oldObject.metadata.name.startsWith('concur-batch-')"
    message: the coordinator may delete only roles that were made for a batch
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: concur-coordinator-limits
  labels:
    app.kubernetes.io/managed-by: concur
spec:
  policyName: concur-coordinator-limits
  validationActions:
  - Deny
