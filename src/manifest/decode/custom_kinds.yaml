# The custom resources that make pods. The form is that of `workloads:` in podfit.yaml.
- group: argoproj.io
  kind: Rollout
  pods: [{template: spec.template, replicas: [spec.replicas]}]
  workloadRef: spec.workloadRef
- group: apps.openshift.io
  kind: DeploymentConfig
  pods: [{template: spec.template, replicas: [spec.replicas]}]
- group: apps.kruise.io
  kind: CloneSet
  pods: [{template: spec.template, replicas: [spec.replicas]}]
- group: serving.knative.dev
  kind: Service
  pods:
    - template: spec.template
      replicas:
        - spec.template.metadata.annotations.autoscaling.knative.dev/min-scale
          | spec.template.metadata.annotations.autoscaling.knative.dev/minScale
      atLeast: 1
- group: leaderworkerset.x-k8s.io
  kind: LeaderWorkerSet
  like: StatefulSet
  pods:
    - {name: leader, template: spec.leaderWorkerTemplate.leaderTemplate, replicas: [spec.replicas]}
    - name: worker
      template: spec.leaderWorkerTemplate.workerTemplate
      replicas: [spec.replicas, spec.leaderWorkerTemplate.size]
      lessOneIf: spec.leaderWorkerTemplate.leaderTemplate
- group: jobset.x-k8s.io
  kind: JobSet
  like: Job
  pods:
    - each: spec.replicatedJobs
      template: template.spec.template
      replicas: [replicas, template.spec.parallelism]
      atMost: template.spec.completions
- group: keda.sh
  kind: ScaledJob
  like: Job
  pods: [{template: spec.jobTargetRef.template, replicas: [spec.jobTargetRef.parallelism]}]
- group: ray.io
  kind: RayCluster
  pods:
    - {name: head, template: spec.headGroupSpec.template}
    - {each: spec.workerGroupSpecs, template: template, replicas: [replicas | minReplicas, numOfHosts]}
- group: ray.io
  kind: RayJob
  like: Job
  pods:
    - {name: head, template: spec.rayClusterSpec.headGroupSpec.template}
    - {each: spec.rayClusterSpec.workerGroupSpecs, template: template, replicas: [replicas | minReplicas, numOfHosts]}
- group: ray.io
  kind: RayService
  pods:
    - {name: head, template: spec.rayClusterConfig.headGroupSpec.template}
    - {each: spec.rayClusterConfig.workerGroupSpecs, template: template, replicas: [replicas | minReplicas, numOfHosts]}
- group: kubeflow.org
  kind: PyTorchJob
  like: Job
  pods: [{each: spec.pytorchReplicaSpecs, template: template, replicas: [replicas]}]
- group: kubeflow.org
  kind: TFJob
  like: Job
  pods: [{each: spec.tfReplicaSpecs, template: template, replicas: [replicas]}]
- group: kubeflow.org
  kind: MPIJob
  like: Job
  pods: [{each: spec.mpiReplicaSpecs, template: template, replicas: [replicas]}]
- group: kubeflow.org
  kind: XGBoostJob
  like: Job
  pods: [{each: spec.xgbReplicaSpecs, template: template, replicas: [replicas]}]
- group: kubeflow.org
  kind: PaddleJob
  like: Job
  pods: [{each: spec.paddleReplicaSpecs, template: template, replicas: [replicas]}]
- group: kubeflow.org
  kind: JAXJob
  like: Job
  pods: [{each: spec.jaxReplicaSpecs, template: template, replicas: [replicas]}]
