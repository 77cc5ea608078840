group: concur.dev
scope: Namespaced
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
        priority: 0
      - name: Total
        type: integer
        jsonPath: .status.targets.total
        priority: 0
      - name: Changed
        type: integer
        jsonPath: .status.targets.changed
        priority: 0
      - name: Failed
        type: integer
        jsonPath: .status.targets.failed
        priority: 0
      - name: Pending
        type: integer
        jsonPath: .status.targets.pending
        priority: 0
      - name: Running
        type: integer
        jsonPath: .status.pages.running
        priority: 0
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
        priority: 0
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
                  rewrite:
                    type: object
                    properties: {}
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
                  restart:
                    type: object
                    properties:
                      wait:
                        default: true
                        type: boolean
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
                    required:
                      - replicas
                  create:
                    type: object
                    properties:
                      manifests:
                        type: string
                        minLength: 1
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
                    required:
                      - image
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
                          - label
                          - annotate
                          - patch
                          - scale
                      subresource:
                        type: string
                        pattern: ^[a-z]+$
                      wait:
                        default: true
                        type: boolean
                    required:
                      - batch
                      - of
                x-kubernetes-validations:
                  - rule: "[has(self.migrate), has(self.rewrite), has(self.label),
                      has(self.annotate), has(self.patch), has(self.delete),
                      has(self.restart), has(self.scale), has(self.create),
                      has(self.run), has(self.undo)].exists_one(given, given)"
                    message: needs exactly one of migrate, rewrite, label, annotate, patch, delete,
                      restart, scale, create, run, undo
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
                  canaryPassed:
                    type: boolean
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
