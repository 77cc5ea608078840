// TypeScript declares WebAssembly only along with the DOM. This is the part that runs jq.
declare namespace WebAssembly {
  type Imports = Record<string, Record<string, unknown>>
  class Module {}
  class Memory {
    readonly buffer: ArrayBuffer
  }
  class Instance {
    constructor(module: Module, imports: Imports)
    readonly exports: Record<string, unknown>
  }
  function compile(bytes: Uint8Array): Promise<Module>
}
