import type { V1ManagedFieldsEntry, V1OwnerReference } from '@kubernetes/client-node'

export interface ManagedFieldsEntry extends Omit<V1ManagedFieldsEntry, 'time' | 'fieldsV1'> {
  time?: string
  fieldsV1?: Record<string, unknown>
}

/** Metadata as the server sends it. client-node's V1ObjectMeta has Dates, and no required field. */
export interface ObjectMeta {
  name: string
  namespace?: string
  uid: string
  resourceVersion: string
  generation?: number
  creationTimestamp?: string
  deletionTimestamp?: string
  deletionGracePeriodSeconds?: number
  labels?: Record<string, string>
  annotations?: Record<string, string>
  finalizers?: string[]
  ownerReferences?: V1OwnerReference[]
  managedFields?: ManagedFieldsEntry[]
}

export interface KubeObject {
  apiVersion?: string
  kind?: string
  metadata: ObjectMeta
}
