apiVersion: v2
name: shop
version: 1.2.3
appVersion: "4.5"
kubeVersion: ">=1.25.0-0"
dependencies:
  - {name: db, version: 1.0.0, condition: db.enabled, import-values: [{child: exported, parent: imported}]}
  - {name: db, version: 1.0.0, alias: cache}
  - {name: lib, version: 1.0.0}
  - {name: metrics, version: 1.0.0, tags: [monitoring]}
