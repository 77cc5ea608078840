# Written by "npm run generate". Do not edit.
{{- if ne .Release.Namespace "concur-system" }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: concur-system
  labels:
    app.kubernetes.io/managed-by: concur
    pod-security.kubernetes.io/enforce: restricted
{{- end }}
{{- if ne .Release.Namespace "concur" }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: concur
  labels:
    app.kubernetes.io/managed-by: concur
  annotations:
    helm.sh/resource-policy: keep
    concur.dev/kept-by-chart: "true"
{{- end }}
