// npm run image [-- NAME]: builds dist/image.tar, to load into a local cluster.
import { bundle } from './lib/bundle.ts'
import { buildImage, imageName } from './lib/image.ts'

const [name = imageName] = process.argv.slice(2)

await bundle()
await buildImage({ name })
console.log(`dist/image.tar holds ${name}`)
