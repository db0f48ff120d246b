# Ready-made entries for params.yaml. `singdet add NAME` copies one with all that it needs.

# `singdet preset survey` adds these. Widths and epoch shares shorten the largest to fit two cores;
# without them, each has its paper's size.
survey:
  berenzweig2001: {method: berenzweig2001, features: berenzweig2001, train_share: 0.25}
  maddage2004: {method: maddage2004, features: maddage2004}
  nwe2004: {method: nwe2004, features: nwe2004}
  kim2004: {method: kim2004, features: kim2004}
  vembu2005: {method: vembu2005, features: vembu2005}
  lukashevich2007: {method: lukashevich2007, features: lukashevich2007}
  rocamora2007: {method: rocamora2007, features: rocamora2007}
  li2007: {method: li2007, features: li2007}
  ramona2008: {method: ramona2008, features: ramona2008}
  regnier2009: {method: regnier2009, features: regnier2009}
  hsu2010: {method: hsu2010, features: hsu2010}
  mauch2011: {method: mauch2011, features: mauch2011}
  lehner2013: {method: lehner2013, features: lehner2013}
  lehner2014: {method: lehner2014, features: lehner2014}
  dittmar2015: {method: dittmar2015, features: lehner2014}
  hughes2013: {method: hughes2013, features: hughes2013}
  eyben2013: {method: eyben2013, features: eyben2013}
  lehner2015: {method: lehner2015, features: lehner2014, epoch_share: 0.4}
  leglaive2015: {method: leglaive2015, features: leglaive2015, epoch_share: 0.6}
  schluter2015: {method: schluter2015, features: mel70, filters: [32, 16, 64, 32], epoch_share: 0.4}
  chen2019: {method: chen2019, features: separated, epoch_share: 0.6}
  zhang2020: {method: zhang2020, features: separated, epoch_share: 0.4}
  gui2021: {method: gui2021, features: mel70, filters: [32, 16, 64, 32], epoch_share: 0.2}
  you2021: {method: you2021, features: stft, filters: 16, epoch_share: 0.2}
  chen2019_mixture: {method: chen2019, features: unseparated, epoch_share: 0.6}
  zhang2020_mixture: {method: zhang2020, features: unseparated, epoch_share: 0.4}

models:
  accurate: {method: accurate, features: whisper, augment: {copies: 0.7}, epoch_share: 0.2}
  chen2019_720ms: {method: chen2019, features: separated_720ms, excerpt_hops: 24}
  zhang2020_cnn: {method: zhang2020, features: separated, classifier: cnn, epoch_share: 0.4}
  zhang2020_lstm: {method: zhang2020, features: separated, classifier: lstm, epoch_share: 0.4}
  zhang2020_gru: {method: zhang2020, features: separated, classifier: gru, epoch_share: 0.4}
  scnn: {method: scnn, features: stft}
  scnn_512: {method: scnn, features: stft_512, first_stride: [2, 1]}
  scnn_1024: {method: scnn, features: stft_1024, first_stride: [2, 2]}
  scnn_subset1: {method: scnn, features: stft, train_share: 0.7, seed: 1}
  scnn_subset2: {method: scnn, features: stft, train_share: 0.7, seed: 2}
  scnn_subset3: {method: scnn, features: stft, train_share: 0.7, seed: 3}

students:
  fast_distilled: {method: fast, features: mel50, augment: true, calibrate: true, teacher: {name: accurate, features: 3, layer: input}}

ensembles:
  vote_resolutions: {kind: vote, soft: true, members: [scnn_512, scnn_1024, scnn]}
  vote_subsets: {kind: vote, soft: true, members: [scnn_subset1, scnn_subset2, scnn_subset3]}

features:
  whisper: {kind: whisper}
  stft: {kind: stft, log: true}
  stft_512: {kind: stft, fft_samples: 512}
  stft_1024: {kind: stft, fft_samples: 1024}
  mel50: {kind: logmel, hop_samples: 320, bands: 96}
  mel70: {kind: logmel, hop_samples: 228, fmin_hz: 27.5, fmax_hz: 8000}
  berenzweig2001:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: posteriors, block_s: 1}
  maddage2004:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: ticft}
  nwe2004:
    kind: stack
    parts:
    - {kind: lfpc, attenuation_db: 12, deltas: 1, statistics: [mean, std], block_s: 0.2}
  kim2004:
    kind: stack
    parts:
    - {kind: asp}
  vembu2005:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: mfcc, fft_samples: 512, hop_samples: 320, bands: 40, coefficients: 13, statistics: [mean, std], block_s: 1}
    - {kind: plp, statistics: [mean, std], block_s: 1}
    - {kind: lfpc, fft_samples: 512, statistics: [mean, std], block_s: 1}
  lukashevich2007:
    kind: stack
    hop_samples: 800
    parts:
    - {kind: mfcc, fft_samples: 512, hop_samples: 400, bands: 40, coefficients: 16, deltas: 1}
  rocamora2007:
    kind: stack
    hop_samples: 4000
    parts:
    - {kind: mfcc, fft_samples: 400, hop_samples: 160, bands: 40, coefficients: 13, deltas: 1, statistics: [mean, std], block_s: 1}
    - {kind: descriptors, names: [centroid, rolloff, flux, skewness, kurtosis, flatness], statistics: [mean, std], block_s: 1}
    - {kind: harmonic, statistics: [mean, std], block_s: 1}
  li2007:
    kind: stack
    parts:
    - {kind: mfcc, fft_samples: 512, hop_samples: 320, bands: 40, coefficients: 13, deltas: 1}
    - {kind: lpc, order: 4}
    - {kind: plp, order: 5}
    - {kind: harmonic}
  ramona2008:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: mfcc, fft_samples: 512, hop_samples: 256, bands: 40, coefficients: 13, deltas: 1, statistics: [mean, std], block_s: 0.96}
    - {kind: descriptors, statistics: [mean, std], block_s: 0.96}
    - {kind: lpc, order: 2, statistics: [mean, std], block_s: 0.96}
    - {kind: lfpc, fft_samples: 1024, deltas: 1, statistics: [std], block_s: 0.96}
    - {kind: melody, statistics: [mean, std], block_s: 0.32}
  regnier2009:
    kind: stack
    parts:
    - {kind: vibrato, block_s: 0.5}
  hsu2010:
    kind: stack
    hop_samples: 320
    parts:
    - {kind: mfcc, fft_samples: 640, hop_samples: 320, bands: 40, coefficients: 12, deltas: 2}
    - {kind: descriptors, fft_samples: 640, names: [energy], deltas: 2}
  mauch2011:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: mfcc, fft_samples: 1024, hop_samples: 320, bands: 40, coefficients: 13, statistics: [mean, std], block_s: 0.5}
    - {kind: melody, statistics: [mean, std], block_s: 0.5}
  lehner2013:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: mfcc, fft_samples: 12800, hop_samples: 3200, bands: 31, coefficients: 30, deltas: 1}
    - {kind: descriptors, names: [energy], hop_samples: 512, deltas: 1, block_s: 0.8}
  lehner2014:
    kind: stack
    hop_samples: 3200
    parts:
    - {kind: mfcc, fft_samples: 12800, hop_samples: 3200, bands: 31, coefficients: 30, deltas: 1}
    - {kind: descriptors, names: [energy], hop_samples: 512, deltas: 1, block_s: 0.8}
    - {kind: fluctogram, statistics: [std], block_s: 0.8}
    - {kind: fluctogram, measure: flatness, hop_samples: 800, block_s: 0.8}
    - {kind: fluctogram, measure: contraction, hop_samples: 800, statistics: [std], block_s: 0.8}
    - {kind: vocal_variance}
  hughes2013:
    kind: stack
    hop_samples: 640
    parts:
    - {kind: plp}
  eyben2013:
    kind: stack
    hop_samples: 1280
    parts:
    - {kind: plp, order: 18, rasta: true, deltas: 1, statistics: [mean, std]}
  leglaive2015:
    kind: stack
    hop_samples: 1024
    parts:
    - {kind: hpss}
  separated:
    kind: stack
    hop_samples: 1920
    separator: build/separator
    parts:
    - {kind: mfcc, fft_samples: 1024, hop_samples: 640, bands: 40, coefficients: 20}
    - {kind: logmel, hop_samples: 640, bands: 20}
    - {kind: lpcc, hop_samples: 480}
    - {kind: chroma, hop_samples: 1920}
    - {kind: descriptors, hop_samples: 480, names: [energy, flux, flatness]}
  unseparated:
    kind: stack
    hop_samples: 1920
    parts:
    - {kind: mfcc, fft_samples: 1024, hop_samples: 640, bands: 40, coefficients: 20}
    - {kind: logmel, hop_samples: 640, bands: 20}
    - {kind: lpcc, hop_samples: 480}
    - {kind: chroma, hop_samples: 1920}
    - {kind: descriptors, hop_samples: 480, names: [energy, flux, flatness]}
  separated_720ms:
    kind: stack
    hop_samples: 11520
    separator: build/separator
    parts:
    - {kind: mfcc, fft_samples: 1024, hop_samples: 640, bands: 40, coefficients: 20, statistics: [mean, std]}
    - {kind: logmel, hop_samples: 640, bands: 20, statistics: [mean, std]}
    - {kind: lpcc, hop_samples: 480, statistics: [mean, std]}
    - {kind: chroma, hop_samples: 1920, statistics: [mean, std]}
    - {kind: descriptors, hop_samples: 480, names: [energy, flux, flatness], statistics: [mean, std]}
