/** What a filter may spend on one object. */
export const MAX_SECONDS = 10
export const MAX_MEMORY_MIB = 64
/** The API server takes no larger request. */
export const MAX_OUTPUT_MIB = 3
export const MAX_DEPTH = 200

/** The filter and its variables are jq's command line, which is put on its stack. */
export const MAX_PROGRAM_KIB = 256
