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
      - ${src}/audio
      - ${src}/detection/sliding.py
      - ${src}/detection/smoothing.py
      - ${src}/features/__init__.py
      - ${src}/files.py
      - ${src}/lab/config.py
      - ${src}/lab/corpus.py
      - ${src}/lab/datasets
      - ${src}/lab/draws.py
      - ${src}/lab/layout.py
      - ${src}/lab/methods/__init__.py
      - ${src}/lab/parts/smoothers.py
      - ${src}/lab/provenance.py
      - ${src}/lab/recipe.py
      - ${src}/lab/sections.py
      - ${src}/lab/settings.py
      - ${src}/lab/space.py
      - ${src}/lab/splits.py
      - ${src}/text.py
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
        - ${src}/audio
        - ${src}/detection/sliding.py
        - ${src}/detection/smoothing.py
        - ${src}/features/__init__.py
        - ${src}/files.py
        - ${src}/lab/config.py
        - ${src}/lab/corpus.py
        - ${src}/lab/datasets
        - ${src}/lab/draws.py
        - ${src}/lab/layout.py
        - ${src}/lab/methods/__init__.py
        - ${src}/lab/parts/smoothers.py
        - ${src}/lab/provenance.py
        - ${src}/lab/recipe.py
        - ${src}/lab/sections.py
        - ${src}/lab/settings.py
        - ${src}/lab/space.py
        - ${src}/lab/splits.py
        - ${src}/text.py
        - ${src}/lab/stages/preprocess.py
        - ${src}/labels
        - ${src}/plugins.py
        - ${src}/timeline.py
      outs: ["build/corpora/${key}"]

  # This stage and `students` read sections that params.yaml need not have, so they depend on all of it.
  # They keep their outputs, and themselves skip what is up to date.
  separator:
    cmd: python ${src}/lab/stages separator
    deps:
      - params.yaml
      - build/corpora
      - ${src}/detection/sliding.py
      - ${src}/detection/smoothing.py
      - ${src}/features/__init__.py
      - ${src}/features/_separation.py
      - ${src}/files.py
      - ${src}/lab/config.py
      - ${src}/lab/corpus.py
      - ${src}/lab/datasets/__init__.py
      - ${src}/lab/draws.py
      - ${src}/lab/duplicates.py
      - ${src}/lab/layout.py
      - ${src}/lab/methods/__init__.py
      - ${src}/lab/parts/smoothers.py
      - ${src}/lab/provenance.py
      - ${src}/lab/recipe.py
      - ${src}/lab/records.py
      - ${src}/lab/separator.py
      - ${src}/lab/sections.py
      - ${src}/lab/settings.py
      - ${src}/lab/space.py
      - ${src}/lab/stages/separator.py
      - ${src}/lab/training
      - ${src}/plugins.py
      - ${src}/timeline.py
    outs:
      - build/separator: {persist: true}

  features:
    foreach: ${features}
    do:
      cmd: python ${src}/lab/stages features ${key}
      params: ["features.${key}"]
      deps:
        - build/corpora/main
        - build/separator
        - ${src}/detection/sliding.py
        - ${src}/detection/smoothing.py
        - ${src}/features
        - ${src}/files.py
        - ${src}/lab/config.py
        - ${src}/lab/corpus.py
        - ${src}/lab/datasets/__init__.py
        - ${src}/lab/draws.py
        - ${src}/lab/layout.py
        - ${src}/lab/methods/__init__.py
        - ${src}/lab/parts/smoothers.py
        - ${src}/lab/provenance.py
        - ${src}/lab/recipe.py
        - ${src}/lab/sections.py
        - ${src}/lab/settings.py
        - ${src}/lab/space.py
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
        - ${src}/detection/smoothing.py
        - ${src}/features/__init__.py
        - ${src}/files.py
        - ${src}/lab/config.py
        - ${src}/lab/corpus.py
        - ${src}/lab/datasets/__init__.py
        - ${src}/lab/draws.py
        - ${src}/lab/layout.py
        - ${src}/lab/methods/${item.method}.py
        - ${src}/lab/methods/__init__.py
        - ${src}/lab/methods/_frames.py
        - ${src}/lab/methods/_layers.py
        - ${src}/lab/methods/classical.py
        - ${src}/lab/parts
        - ${src}/lab/duplicates.py
        - ${src}/lab/predictions.py
        - ${src}/lab/provenance.py
        - ${src}/lab/recipe.py
        - ${src}/lab/records.py
        - ${src}/lab/runs.py
        - ${src}/lab/sections.py
        - ${src}/lab/settings.py
        - ${src}/lab/space.py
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

  cross:
    matrix:
      model: ${cross.models}
      corpus: ${cross.corpora}
    cmd: python ${src}/lab/stages train ${item.model} on ${item.corpus}
    deps: ["build/models/${item.model}"]
    outs: ["build/models/${item.model}_on_${item.corpus}"]

  students:
    cmd: python ${src}/lab/stages students
    deps:
      - params.yaml
      - build/features
      - build/models
      - ${src}/lab/ensembles.py
      - ${src}/lab/lessons.py
      - ${src}/lab/methods
      - ${src}/lab/stages/students.py
    outs:
      - build/students: {persist: true}

  ensembles:
    cmd: python ${src}/lab/stages ensembles
    params: [ensembles]
    deps:
      - build/models
      - build/students
      - ${src}/lab/ensembles.py
      - ${src}/lab/stages/ensembles.py
    outs: [build/ensembles]

  evaluate:
    cmd: python ${src}/lab/stages evaluate
    params: [models, fusion, tune.models, cross]
    deps:
      - build/ensembles
      - build/models
      - build/students
      - ${src}/lab/comparison.py
      - ${src}/lab/evaluation.py
      - ${src}/lab/results.py
      - ${src}/lab/stages/evaluate.py
    outs: [build/evaluation, reports/results.csv, reports/comparisons.csv, reports/curves]
    metrics: [reports/metrics.json]

  stress:
    cmd: python ${src}/lab/stages stress
    params: [stress]
    deps:
      - build/ensembles
      - build/evaluation
      - build/models
      - build/students
      - reports/results.csv
      - ${src}/lab/ensembles.py
      - ${src}/lab/results.py
      - ${src}/lab/stages/stress.py
      - ${src}/lab/stress.py
    outs: [reports/stress.csv]

  export:
    foreach: ${export.models}
    do:
      cmd: python ${src}/lab/stages export ${item}
      deps:
        - build/ensembles
        - build/evaluation
        - build/models
        - build/students
        - reports/results.csv
        - ${src}/audio
        - ${src}/detection/bundle.py
        - ${src}/detection/detector.py
        - ${src}/detection/registry.py
        - ${src}/lab/evaluation.py
        - ${src}/lab/onnx_export.py
        - ${src}/lab/results.py
        - ${src}/lab/stages/export.py
        - ${src}/text.py
      outs: ["build/bundles/${item}"]

  report:
    cmd: python ${src}/lab/stages report
    deps:
      - params.yaml  # whole, so that a misspelt section is noticed
      - build/ensembles
      - build/evaluation
      - build/models
      - build/students
      - reports/results.csv
      - reports/stress.csv
      - build/separator
      - ${src}/features/_spectrum.py
      - ${src}/features/logmel.py
      - ${src}/lab/comparison.py
      - ${src}/lab/evaluation.py
      - ${src}/lab/report
      - ${src}/lab/results.py
      - ${src}/lab/stages/report.py
      - ${src}/text.py
    outs: [reports/index.html]

  track:
    cmd: python ${src}/lab/stages track
    params: [tune, export]
    deps:
      - build/ensembles
      - build/models
      - build/students
      - reports/results.csv
      - ${src}/detection/bundle.py
      - ${src}/lab/results.py
      - ${src}/lab/stages/track.py
      - ${src}/lab/tracked.py
      - ${src}/lab/tracking.py
    outs:
      - .singdet/tracked: {cache: false}

plots:
  - reports/curves:
      x: epoch
      y: [train_accuracy, valid_accuracy, test_accuracy]
      y_label: accuracy
