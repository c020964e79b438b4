# Checks one node. Replace NODE with its name, and the image with one built from Dockerfile.
# The pod's termination message is the verdict, and its log is the result file.
apiVersion: batch/v1
kind: Job
metadata:
  name: gemmbench-NODE
  labels: {app: gemmbench}
spec:
  backoffLimit: 0 # a second try must not hide a failure
  activeDeadlineSeconds: 1800
  template:
    metadata:
      labels: {app: gemmbench}
    spec:
      restartPolicy: Never
      hostname: NODE # or the result would carry the pod's name
      nodeSelector: {kubernetes.io/hostname: NODE}
      tolerations:
        - {key: node.kubernetes.io/unschedulable, operator: Exists}
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: check
          image: gemmbench:0.2.0
          terminationMessagePath: /tmp/verdict
          command: [sh, -c]
          args:
            - |
              gemmbench check --quiet --expect-gpus 8 --deadline 25m --save /tmp/run.json >/tmp/verdict 2>&1
              code=$?
              cat /tmp/run.json 2>/dev/null
              exit $code
          resources:
            limits: {nvidia.com/gpu: 8}
