# The next model's training set, for `watch`.
retain: retain.csv
stores:
  - {name: training, type: files, source: data/training}
