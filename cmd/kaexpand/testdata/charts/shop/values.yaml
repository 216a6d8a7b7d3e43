global: {region: north}
tags: {monitoring: false}
db: {enabled: true, size: 2}
cache: {size: 3}
large: 10000000
removable: {a: 1, b: 2}
greeting: "hello {{ .Release.Name }}"
switch: on
