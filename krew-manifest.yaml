# "npm run release" adds the version and the platforms, and writes dist/release/krew-manifest.yaml.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: concur
spec:
  shortDescription: Act on very many objects at a safe pace
  description: |
    Edits, restarts, drains, migrates or deletes very many objects, with a cap
    on the work in progress. A batch can be previewed, paused, resumed, retried
    and undone, and accounts for every object.
  caveats: |
    Batches run with --in-process at once. To run them as Jobs in the cluster,
    run "kubectl concur install" first.
    For shell completion, see "kubectl concur completion --help".
