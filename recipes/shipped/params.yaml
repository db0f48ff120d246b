# The settings of the shipped models. build.py links the corpora into data/.

data: {name: jamendo, root: data/jamendo}

corpora:
  mir1k: {root: data/mir1k, valid: 0, test: 0.1, bridge_s: 0.5}  # Jamendo marks no pause this short
  instrumentals: {reader: clips, root: data/instrumentals, valid: 0}
  scheirer_slaney: {root: data/scheirer_slaney}

features:
  whisper: {kind: whisper}
  mel50: {kind: logmel, hop_samples: 320, bands: 96}

train: {trials: 1, epochs: 48, seed: 0}

models:
  whisper_conv:
    method: accurate
    features: whisper
    augment: {copies: 0.7}
    train_on: {mir1k: 0.3, instrumentals: 0.25}
    epoch_share: 0.06
  whisper_gru:
    method: accurate
    features: whisper
    augment: {copies: 0.7}
    train_on: {mir1k: 0.3, instrumentals: 0.25}
    epoch_share: 0.06
    recurrent: true
    dropout: 0.3
    learning_rate: 1.0
    excerpt_hops: 64

students:
  fast:
    method: fast
    features: mel50
    augment: true
    calibrate: true
    strided: true
    train_on: {mir1k: 0.6, instrumentals: 0.2}
    teacher: {name: whisper_conv, features: 3, layer: input, skip: [instrumentals]}

ensembles:
  accurate: {kind: vote, soft: true, members: [whisper_conv, whisper_gru, fast]}

stress: {models: [fast], minutes: 10}
export: {models: [fast, accurate]}

fusion: {}
holdout: {share: 0.1, models: []}
tune: {trials: 0, minutes: null, epoch_share: 1, models: {}}
cross: {models: [], corpora: []}
compute: {jobs: null}
