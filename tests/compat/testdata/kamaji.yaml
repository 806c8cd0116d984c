apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: kamaji}
spec:
  controlPlaneRef: {kind: KamajiControlPlane, name: kamaji}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: AzureCluster
metadata: {name: kamaji}
spec:
  subscriptionID: 00000000-0000-0000-0000-000000000001
  location: westeurope
  networkSpec:
    subnets: [{name: workers, role: node}]
