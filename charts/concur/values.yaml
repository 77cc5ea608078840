# Each value is a flag of "kubectl concur install": see docs/installing.md.
# Written by "npm run generate". Do not edit.
image: localhost/concur:dev
maxRunningJobs: 50
podSettings: {}
coordinatorPodSettings: {}
namespaces: []
healthRules: []
