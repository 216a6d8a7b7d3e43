{
 "apiVersion": "v1",
 "data": {
  "colour": "blue"
 },
 "kind": "ConfigMap",
 "metadata": {
  "name": "settings",
  "namespace": "released",
  "annotations": {
   "kubeapply/hash": "fabc6751f18c201d26d1eab11a9e9f67",
   "kubeapply/profile": "7axcgsosopuin5ymsy3jqlus2i"
  }
 }
}
---
{
 "apiVersion": "v1",
 "kind": "Secret",
 "metadata": {
  "annotations": {
   "kubeapply/deletion-policy": "orphan",
   "kubeapply/hash": "9461c812656240134dbb2238012101fe",
   "kubeapply/profile": "7axcgsosopuin5ymsy3jqlus2i"
  },
  "name": "kept",
  "namespace": "released"
 },
 "data": {
  "password": "ZXhhbXBsZQ=="
 }
}
---
{
 "apiVersion": "apps/v1",
 "kind": "Deployment",
 "metadata": {
  "annotations": {
   "kubeapply/hash": "ff182d6da7439fc8005e4e96a25eb082",
   "kubeapply/profile": "7axcgsosopuin5ymsy3jqlus2i",
   "kubeapply/restart-on-change": "true"
  },
  "name": "web",
  "namespace": "released"
 },
 "spec": {
  "replicas": 0,
  "selector": {
   "matchLabels": {
    "app": "web"
   }
  },
  "template": {
   "metadata": {
    "labels": {
     "app": "web"
    },
    "annotations": {
     "kubeapply/config-digest": "e515008fce7c2b0b52902e968389f219"
    }
   },
   "spec": {
    "containers": [
     {
      "envFrom": [
       {
        "configMapRef": {
         "name": "settings"
        }
       }
      ],
      "image": "app",
      "name": "app"
     }
    ]
   }
  }
 }
}
---
{
 "apiVersion": "batch/v1",
 "kind": "Job",
 "metadata": {
  "annotations": {
   "kubeapply/hash": "49bf607e32d1a809e5bd0532b624d61d",
   "kubeapply/profile": "7axcgsosopuin5ymsy3jqlus2i",
   "kubeapply/wave": "1"
  },
  "name": "once",
  "namespace": "released"
 },
 "spec": {
  "template": {
   "spec": {
    "containers": [
     {
      "image": "app",
      "name": "app"
     }
    ],
    "restartPolicy": "Never"
   }
  },
  "ttlSecondsAfterFinished": 600
 }
}
