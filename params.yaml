# Every setting of the pipeline. docs/experiments.md explains them; `singdet preset` sets the budget.

data:
  name: demo  # the corpus to train and test on; for example jamendo
  root: data/demo
  split_by: official  # or artist, song
  folds: 0  # 3 or more for cross-validation, with `fold` as the test split
  fold: 0

corpora: {}  # more corpora to test or train on, such as mir1k: {root: /data/MIR-1K}

features:
  mfcc: {kind: mfcc}
  stft: {kind: stft, log: true}  # the paper's magnitudes are linear
  pcm: {kind: pcm}
  logmel: {kind: logmel}
  mel50: {kind: logmel, hop_samples: 320, bands: 96}

train:
  trials: 2
  epochs: 6
  batch_size: 16
  seed: 0
  protocol: valid  # valid: choose the epoch on valid. paper: train on valid too, choose on test
  dropout_after: pools  # or layers: after every layer, as in the paper
  average_epochs: 1.0  # score the weights' average over this many epochs; 0 for none
  precision: auto  # or float32, bfloat16

models:
  mcnn: {method: mcnn, features: mfcc, dropout: 0.1, optimizer: adam, epoch_share: 2}
  scnn: {method: scnn, features: stft, dropout: 0.5}
  ecnn: {method: ecnn, features: pcm, dropout: 0.5}
  sample_cnn: {method: sample_cnn, features: pcm, dropout: 0.5}
  slstm: {method: slstm, features: stft, dropout: 0.5}
  clstm: {method: clstm, features: stft, dropout: 0.1, planes: 1}  # or 3 planes
  capsnet: {method: capsnet, features: mfcc, dropout: 0.5, routings: 3}
  fast: {method: fast, features: mel50, augment: false, batch_size: 4, excerpt_hops: 36}  # `singdet detect`'s network

students: {}  # networks that learn from a teacher; try `singdet add fast_distilled`

separator: {corpus: null, epochs: null}  # trained only if a feature set uses it

fusion:
  fusion: {members: [mcnn, scnn, clstm], start: members}  # or scratch, as in the paper

holdout:  # models that are trained again without a share of the songs, for `fit_on: holdout`
  share: 0.1
  models: [mcnn, scnn, slstm, clstm, capsnet]

ensembles:
  vote3: {kind: vote, members: [mcnn, scnn, clstm]}
  vote5: {kind: vote, members: [mcnn, scnn, slstm, clstm, capsnet]}
  post3_reuse: {kind: post, fit_on: train, members: [mcnn, scnn, clstm]}
  post5_reuse: {kind: post, fit_on: train, members: [mcnn, scnn, slstm, clstm, capsnet]}
  post3_holdout: {kind: post, fit_on: holdout, members: [mcnn, scnn, clstm]}
  post5_holdout: {kind: post, fit_on: holdout, members: [mcnn, scnn, slstm, clstm, capsnet]}

tune:
  trials: 4   # for each model; 0 uses the known settings without a search
  minutes: null # no trial starts after this; null for no limit
  epoch_share: 0.2  # a search trial's share of train.epochs
  models:
    capsnet:
      space: {}  # narrows the method's space, such as routings: [3] or dropout: {low: 0.1, high: 0.3}
      known: {features: logmel, filters: 32, kernel: 3, extra_layers: 2, primary_kernel: 5, primary_types: 4, primary_size: 4, class_size: 16, routings: 4, margin: 0.16, absent_weight: 1.0, dropout: 0.3, augment: true, optimizer: adam, learning_rate: 2.09}
    ecnn:
      space: {}
      known: {bank_size: 64, bank_stride: 256, bank_start: gabor, bank_rate: 0.01, rectify: modulus, dropout: 0.1, weight_decay: 0.01, augment: true, optimizer: adam, learning_rate: 0.69}

cross:  # also train each of these models on each of these corpora, for the cross-corpus matrix
  models: []
  corpora: []

stress:  # accuracy against level, voice ratio and vibrato
  models: [scnn, fast]
  minutes: 10  # of test audio for each condition

export:
  models: [fast]  # bundles for `singdet detect --model`

compute:  # where work runs; changes no stage's inputs
  jobs: null  # trials at once; by default one for each core, or one over all GPUs
  scheduler: null  # a Dask scheduler's address, or set DASK_SCHEDULER_ADDRESS
  optuna_storage: null  # a database URL, or set OPTUNA_STORAGE; by default optuna.db

# Any section but `data` can be deleted. DVC has no default for a list, so this line stands in for those it reads.
<<: {holdout: {models: []}, cross: {models: [], corpora: []}, export: {models: []}}
