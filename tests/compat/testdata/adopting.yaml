apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureManagedControlPlane
metadata: {name: adopting, annotations: {underlay/adopt: "true"}}
spec:
  subscriptionID: 00000000-0000-0000-0000-000000000001
  location: westeurope
  apiServerAccessProfile: {authorizedIPRanges: [198.51.100.7]}
