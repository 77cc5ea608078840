group: concur.dev
scope: Namespaced
conversion:
  strategy: None
names:
  kind: Batch
  listKind: BatchList
  plural: batches
  singular: batch
versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
      - name: Phase
        type: string
        jsonPath: .status.phase
      - name: Total
        type: integer
        jsonPath: .status.targets.total
      - name: Changed
        type: integer
        jsonPath: .status.targets.changed
      - name: Failed
        type: integer
        jsonPath: .status.targets.failed
      - name: Pending
        type: integer
        jsonPath: .status.targets.pending
      - name: Running
        type: integer
        jsonPath: .status.pages.running
      - name: Cap
        type: integer
        jsonPath: .spec.maxParallel
        priority: 1
      - name: Blocked
        type: string
        jsonPath: .status.conditions[?(@.type=="Blocked")].message
        priority: 1
      - name: Age
        type: date
        jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              action:
                type: object
                properties:
                  annotate:
                    type: object
                    properties:
                      set:
                        type: object
                        additionalProperties:
                          type: string
                      remove:
                        type: array
                        items:
                          type: string
                          minLength: 1
                      overwrite:
                        default: false
                        type: boolean
                      template:
                        type: boolean
                  apply:
                    type: object
                    properties:
                      manifests:
                        type: string
                        minLength: 1
                      template:
                        type: boolean
                      forceConflicts:
                        default: false
                        type: boolean
                  cordon:
                    type: object
                  create:
                    type: object
                    properties:
                      manifests:
                        type: string
                        minLength: 1
                      template:
                        type: boolean
                      for:
                        type: string
                        minLength: 1
                      failOn:
                        type: string
                        minLength: 1
                      ifExists:
                        default: fail
                        type: string
                        enum:
                          - fail
                          - skip
                          - apply
                      cleanup:
                        default: false
                        type: boolean
                  delete:
                    type: object
                    properties:
                      cascade:
                        default: background
                        type: string
                        enum:
                          - background
                          - foreground
                          - orphan
                      gracePeriod:
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                      wait:
                        default: true
                        type: boolean
                      backup:
                        type: boolean
                  drain:
                    type: object
                    properties:
                      force:
                        default: false
                        type: boolean
                      ignoreDaemonSets:
                        default: false
                        type: boolean
                      deleteEmptyDirData:
                        default: false
                        type: boolean
                      podSelector:
                        type: string
                        minLength: 1
                      gracePeriod:
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                      disableEviction:
                        default: false
                        type: boolean
                      thenCreate:
                        type: object
                        properties:
                          manifests:
                            type: string
                            minLength: 1
                          template:
                            type: boolean
                      waitForReboot:
                        default: false
                        type: boolean
                      uncordon:
                        default: false
                        type: boolean
                  edit:
                    type: object
                    properties:
                      jq:
                        type: string
                        minLength: 1
                      args:
                        type: object
                        additionalProperties:
                          type: string
                      subresource:
                        type: string
                        pattern: ^[a-z]+$
                  evict:
                    type: object
                    properties:
                      gracePeriod:
                        type: integer
                        minimum: 1
                        maximum: 2147483647
                      wait:
                        default: true
                        type: boolean
                  exec:
                    type: object
                    properties:
                      command:
                        minItems: 1
                        type: array
                        items:
                          type: string
                      container:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    required:
                      - command
                  label:
                    type: object
                    properties:
                      set:
                        type: object
                        additionalProperties:
                          type: string
                      remove:
                        type: array
                        items:
                          type: string
                          minLength: 1
                      overwrite:
                        default: false
                        type: boolean
                      template:
                        type: boolean
                  migrate:
                    type: object
                    properties:
                      to:
                        type: string
                        minLength: 1
                      settle:
                        default: 60s
                        type: string
                        pattern: ^\+?(0|(([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h|d))+)$
                      keepManagedFields:
                        default: false
                        type: boolean
                  patch:
                    type: object
                    properties:
                      type:
                        default: strategic
                        type: string
                        enum:
                          - strategic
                          - merge
                          - json
                      subresource:
                        type: string
                        pattern: ^[a-z]+$
                      patch:
                        type: string
                        minLength: 1
                      template:
                        type: boolean
                  restart:
                    type: object
                    properties:
                      wait:
                        default: true
                        type: boolean
                      failFast:
                        type: boolean
                  rewrite:
                    type: object
                  run:
                    type: object
                    properties:
                      image:
                        type: string
                        minLength: 1
                      command:
                        type: array
                        items:
                          type: string
                      args:
                        type: array
                        items:
                          type: string
                      env:
                        type: object
                        additionalProperties:
                          type: string
                      retries:
                        default: 0
                        type: integer
                        minimum: 0
                        maximum: 100
                      template:
                        type: boolean
                    required:
                      - image
                  scale:
                    type: object
                    properties:
                      replicas:
                        type: integer
                        minimum: 0
                        maximum: 2147483647
                      wait:
                        default: true
                        type: boolean
                      failFast:
                        type: boolean
                    required:
                      - replicas
                  set-image:
                    type: object
                    properties:
                      images:
                        type: object
                        additionalProperties:
                          type: string
                      replace:
                        type: object
                        additionalProperties:
                          type: string
                  taint:
                    type: object
                    properties:
                      add:
                        default: []
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                              minLength: 1
                            value:
                              type: string
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                          required:
                            - key
                            - effect
                      remove:
                        default: []
                        type: array
                        items:
                          type: object
                          properties:
                            key:
                              type: string
                              minLength: 1
                            effect:
                              type: string
                              enum:
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                          required:
                            - key
                      overwrite:
                        default: false
                        type: boolean
                  uncordon:
                    type: object
                  undo:
                    type: object
                    properties:
                      batch:
                        type: string
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                      of:
                        type: string
                        enum:
                          - annotate
                          - apply
                          - cordon
                          - delete
                          - drain
                          - edit
                          - label
                          - patch
                          - scale
                          - set-image
                          - taint
                          - uncordon
                      subresource:
                        type: string
                        pattern: ^[a-z]+$
                      wait:
                        default: true
                        type: boolean
                      failFast:
                        type: boolean
                      names:
                        minItems: 1
                        type: array
                        items:
                          type: string
                      list:
                        type: boolean
                      ignoreNotFound:
                        type: boolean
                    required:
                      - batch
                      - of
                x-kubernetes-validations:
                  - rule: "[has(self.annotate), has(self.apply), has(self.cordon), has(self.create),
                      has(self.delete), has(self.drain), has(self.edit),
                      has(self.evict), has(self.exec), has(self.label),
                      has(self.migrate), has(self.patch), has(self.restart),
                      has(self.rewrite), has(self.run), has(self.scale),
                      has(self.set__dash__image), has(self.taint),
                      has(self.uncordon), has(self.undo)].exists_one(given,
                      given)"
                    message: needs exactly one of annotate, apply, cordon, create, delete, drain,
                      edit, evict, exec, label, migrate, patch, restart,
                      rewrite, run, scale, set-image, taint, uncordon, undo
              targets:
                default: {}
                type: object
                properties:
                  resources:
                    type: array
                    items:
                      type: string
                      minLength: 1
                  group:
                    type: string
                    minLength: 1
                  names:
                    minItems: 1
                    maxItems: 5000
                    type: array
                    items:
                      type: string
                      minLength: 1
                  list:
                    type: object
                    properties:
                      digest:
                        type: string
                        minLength: 1
                      defaultNamespace:
                        type: string
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    required:
                      - digest
                  ignoreNotFound:
                    type: boolean
                  namespaces:
                    type: array
                    items:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  allNamespaces:
                    type: boolean
                  namespaceSelector:
                    type: string
                    minLength: 1
                  namespaceRegex:
                    type: string
                    minLength: 1
                  excludeNamespaces:
                    type: array
                    items:
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  all:
                    type: boolean
                  selector:
                    type: string
                    minLength: 1
                  fieldSelector:
                    type: string
                    minLength: 1
                  where:
                    type: string
                    minLength: 1
                  uses:
                    minItems: 1
                    type: array
                    items:
                      type: string
                      minLength: 1
              split:
                default: page
                type: string
                enum:
                  - page
                  - namespace
              pageSize:
                type: integer
                minimum: 1
                maximum: 25000
              chunkSize:
                default: 500
                type: integer
                minimum: 1
                maximum: 10000
              concurrency:
                default: 8
                type: integer
                minimum: 1
                maximum: 256
              canary:
                type: integer
                minimum: 0
                maximum: 2147483647
              waves:
                type: object
                properties:
                  key:
                    type: string
                    minLength: 1
                  order:
                    maxItems: 1000
                    type: array
                    items:
                      type: string
                required:
                  - key
              ramp:
                minItems: 1
                maxItems: 20
                type: array
                items:
                  type: string
                  pattern: ^([1-9]\d{0,6}|(100|\d{1,2}(\.\d{1,4})?)%)$
              gates:
                type: object
                properties:
                  wait:
                    minItems: 1
                    maxItems: 8
                    type: array
                    items:
                      type: string
                      minLength: 1
                      maxLength: 2048
                  defaultNamespace:
                    type: string
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  promql:
                    minItems: 1
                    maxItems: 8
                    type: array
                    items:
                      type: string
                      minLength: 1
                      maxLength: 2048
                  prometheus:
                    type: string
                    maxLength: 2048
                    pattern: ^https?:\/\/[^@?#\s]+$
              minTargets:
                type: integer
                minimum: 0
                maximum: 2147483647
              maxTargets:
                type: integer
                minimum: 0
                maximum: 2147483647
              targetTimeout:
                type: string
                pattern: ^\+?(0|(([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h|d))+)$
              waiting:
                type: object
                properties:
                  wait:
                    type: boolean
                  for:
                    maxItems: 16
                    type: array
                    items:
                      type: string
                      minLength: 1
                  failOn:
                    maxItems: 16
                    type: array
                    items:
                      type: string
                      minLength: 1
                  stableFor:
                    type: string
                    pattern: ^\+?(0|(([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h|d))+)$
                  failFast:
                    type: boolean
                  trustStatus:
                    type: string
                    enum:
                      - changed
                      - always
              fieldManager:
                type: string
                minLength: 1
                maxLength: 128
              serviceAccountName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
              planServiceAccountName:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
              inputSecret:
                type: string
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
              podSettings:
                type: object
                properties:
                  resources:
                    type: object
                    properties:
                      requests:
                        type: object
                        additionalProperties:
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                      limits:
                        type: object
                        additionalProperties:
                          anyOf:
                            - type: integer
                            - type: string
                          x-kubernetes-int-or-string: true
                          pattern: ^(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$
                  nodeSelector:
                    type: object
                    additionalProperties:
                      type: string
                  tolerations:
                    type: array
                    items:
                      type: object
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                          enum:
                            - Exists
                            - Equal
                        value:
                          type: string
                        effect:
                          type: string
                          enum:
                            - NoSchedule
                            - PreferNoSchedule
                            - NoExecute
                        tolerationSeconds:
                          type: integer
                  priorityClassName:
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                  imagePullSecrets:
                    type: array
                    items:
                      type: object
                      properties:
                        name:
                          type: string
                          minLength: 1
                      required:
                        - name
                  runAsUser:
                    anyOf:
                      - type: integer
                      - type: string
                    x-kubernetes-int-or-string: true
                    pattern: ^auto$
                  labels:
                    type: object
                    additionalProperties:
                      type: string
                  annotations:
                    type: object
                    additionalProperties:
                      type: string
              plan:
                type: object
                properties:
                  digest:
                    type: string
                    minLength: 1
                  parts:
                    type: integer
                    minimum: 0
                    maximum: 2147483647
                required:
                  - digest
                  - parts
              maxParallel:
                default: 4
                type: integer
                minimum: 1
                maximum: 500
              maxParallelShare:
                type: number
                minimum: 0
                exclusiveMinimum: true
                maximum: 100
              maxPer:
                maxProperties: 4
                type: object
                additionalProperties:
                  type: integer
                  minimum: 1
                  maximum: 500
              betweenWaves:
                type: string
                pattern: ^pause$|^\+?(0|(([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h|d))+)$
              windows:
                maxItems: 16
                type: array
                items:
                  type: string
                  minLength: 1
                  maxLength: 128
              qps:
                default: 200
                type: number
                minimum: 0
              maxFailures:
                x-kubernetes-validations:
                  - rule: type(self) == string || (self >= 0 && self <= 2147483647)
                    message: is out of range
                anyOf:
                  - type: integer
                  - type: string
                x-kubernetes-int-or-string: true
                pattern: ^(100|\d{1,2}(\.\d{1,4})?)%$
              paused:
                default: false
                type: boolean
              cancelled:
                default: false
                x-kubernetes-validations:
                  - rule: self || !oldSelf
                    message: a cancelled batch stays cancelled
                type: boolean
              round:
                default: 1
                x-kubernetes-validations:
                  - rule: self >= oldSelf
                    message: round can only rise
                type: integer
                minimum: 1
                maximum: 9999
              ttlSecondsAfterFinished:
                type: integer
                minimum: 0
                maximum: 2147483647
            required:
              - action
              - serviceAccountName
            x-kubernetes-validations:
              - rule: "has(self.action) ? has(oldSelf.action) && self.action == oldSelf.action :
                  !has(oldSelf.action)"
                message: action cannot change once the batch is created
              - rule: "has(self.targets) ? has(oldSelf.targets) && self.targets ==
                  oldSelf.targets : !has(oldSelf.targets)"
                message: targets cannot change once the batch is created
              - rule: "has(self.split) ? has(oldSelf.split) && self.split == oldSelf.split :
                  !has(oldSelf.split)"
                message: split cannot change once the batch is created
              - rule: "has(self.pageSize) ? has(oldSelf.pageSize) && self.pageSize ==
                  oldSelf.pageSize : !has(oldSelf.pageSize)"
                message: pageSize cannot change once the batch is created
              - rule: "has(self.chunkSize) ? has(oldSelf.chunkSize) && self.chunkSize ==
                  oldSelf.chunkSize : !has(oldSelf.chunkSize)"
                message: chunkSize cannot change once the batch is created
              - rule: "has(self.concurrency) ? has(oldSelf.concurrency) && self.concurrency ==
                  oldSelf.concurrency : !has(oldSelf.concurrency)"
                message: concurrency cannot change once the batch is created
              - rule: "has(self.canary) ? has(oldSelf.canary) && self.canary == oldSelf.canary :
                  !has(oldSelf.canary)"
                message: canary cannot change once the batch is created
              - rule: "has(self.waves) ? has(oldSelf.waves) && self.waves == oldSelf.waves :
                  !has(oldSelf.waves)"
                message: waves cannot change once the batch is created
              - rule: "has(self.ramp) ? has(oldSelf.ramp) && self.ramp == oldSelf.ramp :
                  !has(oldSelf.ramp)"
                message: ramp cannot change once the batch is created
              - rule: "has(self.gates) ? has(oldSelf.gates) && self.gates == oldSelf.gates :
                  !has(oldSelf.gates)"
                message: gates cannot change once the batch is created
              - rule: "has(self.minTargets) ? has(oldSelf.minTargets) && self.minTargets ==
                  oldSelf.minTargets : !has(oldSelf.minTargets)"
                message: minTargets cannot change once the batch is created
              - rule: "has(self.maxTargets) ? has(oldSelf.maxTargets) && self.maxTargets ==
                  oldSelf.maxTargets : !has(oldSelf.maxTargets)"
                message: maxTargets cannot change once the batch is created
              - rule: "has(self.targetTimeout) ? has(oldSelf.targetTimeout) &&
                  self.targetTimeout == oldSelf.targetTimeout :
                  !has(oldSelf.targetTimeout)"
                message: targetTimeout cannot change once the batch is created
              - rule: "has(self.waiting) ? has(oldSelf.waiting) && self.waiting ==
                  oldSelf.waiting : !has(oldSelf.waiting)"
                message: waiting cannot change once the batch is created
              - rule: "has(self.fieldManager) ? has(oldSelf.fieldManager) && self.fieldManager
                  == oldSelf.fieldManager : !has(oldSelf.fieldManager)"
                message: fieldManager cannot change once the batch is created
              - rule: "has(self.serviceAccountName) ? has(oldSelf.serviceAccountName) &&
                  self.serviceAccountName == oldSelf.serviceAccountName :
                  !has(oldSelf.serviceAccountName)"
                message: serviceAccountName cannot change once the batch is created
              - rule: "has(self.planServiceAccountName) ? has(oldSelf.planServiceAccountName) &&
                  self.planServiceAccountName == oldSelf.planServiceAccountName
                  : !has(oldSelf.planServiceAccountName)"
                message: planServiceAccountName cannot change once the batch is created
              - rule: "has(self.inputSecret) ? has(oldSelf.inputSecret) && self.inputSecret ==
                  oldSelf.inputSecret : !has(oldSelf.inputSecret)"
                message: inputSecret cannot change once the batch is created
              - rule: "has(self.podSettings) ? has(oldSelf.podSettings) && self.podSettings ==
                  oldSelf.podSettings : !has(oldSelf.podSettings)"
                message: podSettings cannot change once the batch is created
              - rule: "has(self.plan) ? has(oldSelf.plan) && self.plan == oldSelf.plan :
                  !has(oldSelf.plan)"
                message: plan cannot change once the batch is created
              - rule: "has(self.maxPer) ? has(oldSelf.maxPer) && size(self.maxPer) ==
                  size(oldSelf.maxPer) && self.maxPer.all(key, key in
                  oldSelf.maxPer) : !has(oldSelf.maxPer)"
                message: the keys of maxPer cannot change once the batch is created
          status:
            default:
              observedGeneration: -1
            type: object
            properties:
              observedGeneration:
                default: -1
                type: integer
              phase:
                type: string
                enum:
                  - Pending
                  - Planning
                  - Running
                  - Paused
                  - Halted
                  - Succeeded
                  - Failed
                  - Cancelled
              conditions:
                type: array
                items:
                  type: object
                  properties:
                    type:
                      type: string
                      enum:
                        - Complete
                        - Failed
                        - Reconciling
                        - Blocked
                        - Stalled
                    status:
                      type: string
                      enum:
                        - "True"
                        - "False"
                    reason:
                      type: string
                    message:
                      type: string
                    lastTransitionTime:
                      type: string
                      format: date-time
                    observedGeneration:
                      type: integer
                      minimum: 0
                  required:
                    - type
                    - status
                    - reason
                    - message
                    - lastTransitionTime
                    - observedGeneration
              startTime:
                type: string
                format: date-time
              completionTime:
                type: string
                format: date-time
              targets:
                type: object
                properties:
                  total:
                    type: integer
                    minimum: 0
                  changed:
                    type: integer
                    minimum: 0
                  unchanged:
                    type: integer
                    minimum: 0
                  skipped:
                    type: integer
                    minimum: 0
                  gone:
                    type: integer
                    minimum: 0
                  failed:
                    type: integer
                    minimum: 0
                  pending:
                    type: integer
                    minimum: 0
                required:
                  - total
                  - changed
                  - unchanged
                  - skipped
                  - gone
                  - failed
                  - pending
              pages:
                type: object
                properties:
                  total:
                    type: integer
                    minimum: 0
                  running:
                    type: integer
                    minimum: 0
                  succeeded:
                    type: integer
                    minimum: 0
                  failed:
                    type: integer
                    minimum: 0
                required:
                  - total
                  - running
                  - succeeded
                  - failed
              wave:
                type: object
                properties:
                  name:
                    type: string
                  number:
                    type: integer
                    minimum: 0
                  total:
                    type: integer
                    minimum: 0
                  soakUntil:
                    type: string
                    format: date-time
                required:
                  - name
                  - number
                  - total
              failures:
                type: array
                items:
                  type: object
                  properties:
                    reason:
                      type: string
                    message:
                      type: string
                    count:
                      type: integer
                      minimum: 0
                    examples:
                      type: array
                      items:
                        type: string
                  required:
                    - reason
                    - message
                    - count
                    - examples
              warnings:
                type: array
                items:
                  type: object
                  properties:
                    reason:
                      type: string
                    message:
                      type: string
                    count:
                      type: integer
                      minimum: 0
                    examples:
                      type: array
                      items:
                        type: string
                  required:
                    - reason
                    - message
                    - count
                    - examples
              migrations:
                type: array
                items:
                  type: object
                  properties:
                    crd:
                      type: string
                    storageVersion:
                      type: string
                    trimmed:
                      type: boolean
                    reason:
                      type: string
                    oldVersionWriters:
                      type: array
                      items:
                        type: string
                  required:
                    - crd
                    - storageVersion
                    - trimmed
              work:
                type: object
                properties:
                  version:
                    type: number
                    enum:
                      - 1
                  round:
                    type: integer
                    minimum: 0
                  plan:
                    type: object
                    properties:
                      digest:
                        type: string
                      targets:
                        type: integer
                        minimum: 0
                      pages:
                        type: integer
                        minimum: 0
                      canaryPages:
                        type: integer
                        minimum: 0
                      barriers:
                        type: string
                        pattern: ^(bits:[A-Za-z0-9+/=]*|[-,0-9]*)$
                      schedule:
                        type: string
                      missing:
                        type: integer
                        minimum: 0
                    required:
                      - digest
                      - targets
                      - pages
                      - canaryPages
                  waiting:
                    type: string
                    pattern: ^(bits:[A-Za-z0-9+/=]*|[-,0-9]*)$
                  failed:
                    type: string
                    pattern: ^(bits:[A-Za-z0-9+/=]*|[-,0-9]*)$
                  retriedBelow:
                    type: integer
                    minimum: 0
                  retried:
                    type: string
                    pattern: ^(bits:[A-Za-z0-9+/=]*|[-,0-9]*)$
                  previous:
                    type: array
                    items:
                      type: object
                      properties:
                        round:
                          type: integer
                          minimum: 0
                        failed:
                          type: string
                          pattern: ^(bits:[A-Za-z0-9+/=]*|[-,0-9]*)$
                      required:
                        - round
                        - failed
                  tasks:
                    type: array
                    items:
                      type: object
                      properties:
                        kind:
                          type: string
                          enum:
                            - plan
                            - page
                            - finish
                        page:
                          type: integer
                          minimum: 0
                        attempt:
                          type: integer
                          minimum: 0
                        state:
                          type: string
                          enum:
                            - Waiting
                            - Starting
                            - Working
                            - Ending
                            - Held
                        job:
                          type: string
                        origin:
                          type: object
                          properties:
                            task:
                              type: string
                            attempt:
                              type: integer
                              minimum: 0
                          required:
                            - task
                            - attempt
                        dismissed:
                          type: boolean
                        since:
                          type: string
                          format: date-time
                        counts:
                          type: object
                          properties:
                            changed:
                              type: integer
                              minimum: 0
                            unchanged:
                              type: integer
                              minimum: 0
                            skipped:
                              type: integer
                              minimum: 0
                            gone:
                              type: integer
                              minimum: 0
                            failed:
                              type: integer
                              minimum: 0
                          required:
                            - changed
                            - unchanged
                            - skipped
                            - gone
                            - failed
                        size:
                          type: integer
                          minimum: 0
                        subject:
                          type: string
                        awaiting:
                          type: boolean
                        inProgress:
                          type: boolean
                        throttled:
                          type: boolean
                        blocked:
                          type: object
                          properties:
                            reason:
                              type: string
                            message:
                              type: string
                          required:
                            - reason
                            - message
                        setbacks:
                          type: integer
                          minimum: 0
                        retries:
                          type: integer
                          minimum: 0
                        retried:
                          type: boolean
                        revision:
                          type: integer
                          minimum: 0
                        notBefore:
                          type: string
                          format: date-time
                      required:
                        - kind
                        - page
                        - attempt
                        - state
                  settled:
                    type: object
                    properties:
                      changed:
                        type: integer
                        minimum: 0
                      unchanged:
                        type: integer
                        minimum: 0
                      skipped:
                        type: integer
                        minimum: 0
                      gone:
                        type: integer
                        minimum: 0
                      failed:
                        type: integer
                        minimum: 0
                    required:
                      - changed
                      - unchanged
                      - skipped
                      - gone
                      - failed
                  causes:
                    type: array
                    items:
                      type: object
                      properties:
                        reason:
                          type: string
                        message:
                          type: string
                        count:
                          type: integer
                          minimum: 0
                        examples:
                          type: array
                          items:
                            type: string
                      required:
                        - reason
                        - message
                        - count
                        - examples
                  warnings:
                    type: array
                    items:
                      type: object
                      properties:
                        reason:
                          type: string
                        message:
                          type: string
                        count:
                          type: integer
                          minimum: 0
                        examples:
                          type: array
                          items:
                            type: string
                      required:
                        - reason
                        - message
                        - count
                        - examples
                  canaryPassed:
                    type: boolean
                  wave:
                    type: object
                    properties:
                      name:
                        type: string
                      index:
                        type: integer
                        minimum: 0
                      total:
                        type: integer
                        minimum: 0
                      end:
                        type: integer
                        minimum: 0
                      endedAt:
                        type: string
                        format: date-time
                      pausedAfter:
                        type: string
                    required:
                      - name
                      - index
                      - total
                      - end
                  groupsHeld:
                    type: boolean
                  closedGate:
                    type: object
                    properties:
                      message:
                        type: string
                      checks:
                        type: integer
                        minimum: 0
                      notBefore:
                        type: string
                        format: date-time
                    required:
                      - message
                      - checks
                      - notBefore
                  finished:
                    type: boolean
                  error:
                    type: object
                    properties:
                      reason:
                        type: string
                      message:
                        type: string
                    required:
                      - reason
                      - message
                required:
                  - version
                  - round
                  - waiting
                  - failed
                  - tasks
                  - settled
                  - causes
        required:
          - spec
        x-kubernetes-validations:
          - rule: size(self.metadata.name) <= 63
            message: a batch's name has at most 63 characters
