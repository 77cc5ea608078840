export { type Commands, commandsFor } from './commands.ts'
export { dryRunLines, historyLines, resultLines, undoneText } from './result-text.ts'
export { listRows, statusLines } from './status-text.ts'
