# `plan` writes each stage's settings, and a fingerprint of its code, to build/plan. `keys` adds the data that each
# run learns from, in build/keys. So a stage runs again only when something that it uses has changed.
vars:
  - {corpora: {}, features: {}, models: {}, students: {}, fusion: {}, tune: {models: {}}}  # if they are absent

stages:
  plan:
    cmd: singdet stage plan
    always_changed: true
    outs: [build/plan]

  preprocess:
    cmd: singdet stage preprocess
    params: [data]
    deps: ["${data.root}", build/plan/corpora/main.json]
    outs: [build/corpora/main, {"splits/${data.name}.json": {cache: false, persist: true}}]
  corpus:
    foreach: ${corpora}
    do:
      cmd: singdet stage preprocess ${key}
      params: ["corpora.${key}"]
      deps: ["${item.root}", "build/plan/corpora/${key}.json"]
      outs: ["build/corpora/${key}", {"splits/${key}.json": {cache: false, persist: true}}]

  keys:  # each part of the pipeline, and what it waits for
    foreach:
      separator: [build/corpora/main, build/plan/corpora]
      models: [build/features, build/separator]
      fusion: [build/keys/models, build/predictions/models]
      students: [build/keys/models, build/models]
    do:
      cmd: singdet stage keys ${key}
      deps: [build/plan/runs.json, build/corpora, "${item[0]}", "${item[1]}"]
      outs: ["build/keys/${key}"]
  separator:
    cmd: singdet stage separator
    deps: [build/keys/separator]
    outs: [build/separator]
  features:
    foreach: ${features}
    do:
      cmd: singdet stage features ${key}
      deps: ["build/plan/features/${key}.json", build/corpora/main]
      outs: ["build/features/${key}"]

  train:
    foreach: ${models}
    do:
      cmd: singdet stage train ${key}
      params: ["models.${key}"]
      deps: ["build/keys/models/${key}.json"]
      outs: ["build/models/${key}"]
  holdout:
    foreach: ${holdout.models}
    do:
      cmd: singdet stage train ${item}_holdout
      deps: ["build/keys/models/${item}_holdout.json"]
      outs: ["build/models/${item}_holdout"]
  tune:
    foreach: ${tune.models}
    do:
      cmd: singdet stage tune ${key}
      deps: ["build/plan/searches/${key}.json", "build/keys/models/${key}_tuned.json"]
      outs: ["build/searches/${key}"]
  tuned:
    foreach: ${tune.models}
    do:
      cmd: singdet stage train ${key}_tuned
      deps: ["build/searches/${key}/best.json", "build/keys/models/${key}_tuned.json"]
      outs: ["build/models/${key}_tuned"]
  cross:
    matrix: &cross {model: "${cross.models}", corpus: "${cross.corpora}"}
    cmd: singdet stage train ${item.model}_on_${item.corpus}
    deps: ["build/keys/models/${item.model}_on_${item.corpus}.json"]
    outs: ["build/models/${item.model}_on_${item.corpus}"]
  fusion:
    foreach: ${fusion}
    do: {cmd: "singdet stage train ${key}", deps: ["build/keys/fusion/${key}.json"], outs: ["build/models/${key}"]}
  students:
    foreach: ${students}
    do:
      cmd: singdet stage train ${key}
      deps: ["build/keys/students/${key}.json", "build/teachers/${item.teacher.name}.json"]
      outs: ["build/students/${key}", "build/teachers/${key}.json"]

  predict:
    matrix: {run: "${models}"}
    cmd: singdet stage predict ${item.run}
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.run}"]
    outs: ["build/predictions/models/${item.run}"]
  predict_holdout:
    matrix: {run: "${holdout.models}"}
    cmd: singdet stage predict ${item.run}_holdout
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.run}_holdout"]
    outs: ["build/predictions/holdout/${item.run}_holdout"]
  predict_tuned:
    matrix: {run: "${tune.models}"}
    cmd: singdet stage predict ${item.run}_tuned
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.run}_tuned"]
    outs: ["build/predictions/tuned/${item.run}_tuned"]
  predict_cross:
    matrix: *cross
    cmd: singdet stage predict ${item.model}_on_${item.corpus}
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.model}_on_${item.corpus}"]
    outs: ["build/predictions/cross/${item.model}_on_${item.corpus}"]
  predict_fusion:
    matrix: {run: "${fusion}"}
    cmd: singdet stage predict ${item.run}
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.run}"]
    outs: ["build/predictions/fusion/${item.run}"]
  predict_students:
    matrix: {run: "${students}"}
    cmd: singdet stage predict ${item.run}
    deps: [build/plan/predict.json, build/corpora, "build/students/${item.run}"]
    outs: ["build/predictions/students/${item.run}"]

  ensembles:
    cmd: singdet stage ensembles
    deps: [build/plan/ensembles.json, build/corpora, build/predictions]
    outs: [build/ensembles]
  evaluate:
    cmd: singdet stage evaluate
    deps: [build/plan/evaluate.json, build/corpora, build/predictions, build/ensembles, build/models, build/students]
    outs: [build/evaluation, reports/results.csv, reports/comparisons.csv, reports/curves]
    metrics: [reports/metrics.json]
  stress:
    cmd: singdet stage stress
    deps: [build/plan/stress.json, build/corpora, build/evaluation, reports/results.csv]
    outs: [reports/stress.csv]
  export:
    foreach: ${export.models}
    do:
      cmd: singdet stage export ${item}
      deps: [build/plan/export.json, build/evaluation, reports/results.csv]
      outs: ["build/bundles/${item}"]
  report:
    cmd: singdet stage report
    deps: [build/plan/report.json, build/evaluation, build/searches, reports/results.csv, reports/stress.csv]
    outs: [reports/index.html]
  track:
    cmd: singdet stage track
    deps: [build/plan/track.json, build/evaluation, build/searches, build/bundles, reports/results.csv]
    outs: [{.singdet/tracked: {cache: false}}]

plots:
  - reports/curves: {x: epoch, y: [train_accuracy, valid_accuracy, test_accuracy], y_label: accuracy}
