# DVC does not follow imports, so each stage lists the source that can change its result. A stage that
# depends on a trained model follows that model's source through it. tests/test_stages.py checks both.
vars:
  - src: src/singdet

stages:
  preprocess:
    cmd: python ${src}/lab/stages preprocess
    params: [data]
    deps:
      - ${data.root}
      - ${src}/audio.py
      - ${src}/detection/sliding.py
      - ${src}/features/__init__.py
      - ${src}/files.py
      - ${src}/lab/config.py
      - ${src}/lab/corpus.py
      - ${src}/lab/datasets
      - ${src}/lab/layout.py
      - ${src}/lab/methods/__init__.py
      - ${src}/lab/provenance.py
      - ${src}/lab/recipe.py
      - ${src}/lab/settings.py
      - ${src}/lab/space.py
      - ${src}/lab/splits.py
      - ${src}/lab/stages/preprocess.py
      - ${src}/labels
      - ${src}/plugins.py
      - ${src}/timeline.py
    outs: [build/corpora/main]

  corpus:
    foreach: ${corpora}
    do:
      cmd: python ${src}/lab/stages preprocess ${key}
      params: ["corpora.${key}"]
      deps:
        - ${item.root}
        - ${src}/audio.py
        - ${src}/detection/sliding.py
        - ${src}/features/__init__.py
        - ${src}/files.py
        - ${src}/lab/config.py
        - ${src}/lab/corpus.py
        - ${src}/lab/datasets
        - ${src}/lab/layout.py
        - ${src}/lab/methods/__init__.py
        - ${src}/lab/provenance.py
        - ${src}/lab/recipe.py
        - ${src}/lab/settings.py
        - ${src}/lab/space.py
        - ${src}/lab/splits.py
        - ${src}/lab/stages/preprocess.py
        - ${src}/labels
        - ${src}/plugins.py
        - ${src}/timeline.py
      outs: ["build/corpora/${key}"]

  features:
    foreach: ${features}
    do:
      cmd: python ${src}/lab/stages features ${key}
      params: ["features.${key}"]
      deps:
        - build/corpora/main
        - ${src}/detection/sliding.py
        - ${src}/features/${item.kind}.py
        - ${src}/features/__init__.py
        - ${src}/features/_spectrum.py
        - ${src}/files.py
        - ${src}/lab/config.py
        - ${src}/lab/corpus.py
        - ${src}/lab/datasets/__init__.py
        - ${src}/lab/layout.py
        - ${src}/lab/methods/__init__.py
        - ${src}/lab/provenance.py
        - ${src}/lab/recipe.py
        - ${src}/lab/settings.py
        - ${src}/lab/space.py
        - ${src}/lab/splits.py
        - ${src}/lab/stages/features.py
        - ${src}/lab/store.py
        - ${src}/plugins.py
        - ${src}/timeline.py
      outs: ["build/features/${key}"]

  train:
    foreach: ${models}
    do:
      cmd: python ${src}/lab/stages train ${key}
      params: [train, "models.${key}"]
      deps:
        - build/corpora
        - build/features/${item.features}
        - ${src}/detection/sliding.py
        - ${src}/features/__init__.py
        - ${src}/files.py
        - ${src}/lab/config.py
        - ${src}/lab/corpus.py
        - ${src}/lab/datasets/__init__.py
        - ${src}/lab/layout.py
        - ${src}/lab/methods/${item.method}.py
        - ${src}/lab/methods/__init__.py
        - ${src}/lab/methods/_layers.py
        - ${src}/lab/predictions.py
        - ${src}/lab/provenance.py
        - ${src}/lab/recipe.py
        - ${src}/lab/records.py
        - ${src}/lab/runs.py
        - ${src}/lab/settings.py
        - ${src}/lab/space.py
        - ${src}/lab/splits.py
        - ${src}/lab/stages/train.py
        - ${src}/lab/store.py
        - ${src}/lab/training
        - ${src}/metrics.py
        - ${src}/plugins.py
        - ${src}/timeline.py
      outs: ["build/models/${key}"]

  fusion:
    foreach: ${fusion}
    do:
      cmd: python ${src}/lab/stages train ${key}
      params: ["fusion.${key}"]
      deps:
        - build/models/${item.members[0]}
        - build/models/${item.members[1]}
        - build/models/${item.members[2]}
        - ${src}/lab/methods/fusion.py
      outs: ["build/models/${key}"]

  holdout:
    foreach: ${holdout.models}
    do:
      cmd: python ${src}/lab/stages train ${item} holdout
      params: [holdout.share]
      deps: ["build/models/${item}"]
      outs: ["build/models/${item}_holdout"]

  tune:
    foreach: ${tune.models}
    do:
      cmd: python ${src}/lab/stages tune ${key}
      params: [tune.trials, tune.minutes, tune.epoch_share, "tune.models.${key}"]
      deps:
        - build/features
        - build/models/${key}
        - ${src}/lab/search.py
        - ${src}/lab/stages/tune.py
      outs: ["build/searches/${key}"]

  tuned:
    foreach: ${tune.models}
    do:
      cmd: python ${src}/lab/stages train ${key} tuned
      deps: [build/features, "build/models/${key}", "build/searches/${key}/best.json"]
      outs: ["build/models/${key}_tuned"]
