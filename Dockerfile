# The bundles are plain JavaScript, so one build serves every platform and nothing runs under emulation.
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && cp -r LICENSE dist/plugin dist/THIRD_PARTY_LICENSES dist/image/ && install -m 644 dist/kubectl-concur dist/image/kubectl-concur.mjs

# "npm run image" makes the same layout with no Docker: see hack/lib/image.ts.
FROM gcr.io/distroless/nodejs24-debian13:nonroot
COPY --from=build /source/dist/image/ /app/
USER 65532
ENTRYPOINT ["/nodejs/bin/node"]
