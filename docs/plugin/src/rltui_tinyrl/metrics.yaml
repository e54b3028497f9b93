version: 1
trainers:
  tinyrl: [tinyrl/, tinyrl.train]
launch: [tinyrl.train]
lines:
  - {kind: metrics, pattern: 'tinyrl step (?P<step>\d+) - (?P<pairs>.+)', pairs: dashes}
series:
  reward: [score]
