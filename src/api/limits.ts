export const MAX_TARGETS = 1_000_000
/** This many pages keep a page set, which the status holds, under 9 KiB. */
export const MAX_PAGES = 50_000
export const MAX_PAGE_SIZE = 25_000
/** A `run` page reaches its pod in an annotation, and those hold 256 KiB. */
export const MAX_RUN_PAGE_SIZE = 250
export const MAX_PARALLEL = 500
export const MAX_CONCURRENCY = 256
export const MAX_CHUNK_SIZE = 10_000
/** A record must fit in a ConfigMap or Secret, with room for its metadata. */
export const MAX_RECORD_BYTES = 1_000_000
export const MAX_UNPACKED_BYTES = 32 * 1024 * 1024
/** The ledger is one ConfigMap, with an entry for each running Job. */
export const MAX_RUNNING_JOBS = 2000
export const DEFAULT_TTL_SECONDS = 30 * 24 * 3600
export const DEFAULT_MAX_PARALLEL = 4
