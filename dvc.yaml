# `plan` writes each stage's settings, and a fingerprint of its code, to build/plan. `keys` adds the data that each
# run learns from, in build/keys. So a stage runs again only when something that it uses has changed.
vars:
  - {corpora: {}, features: {}, models: {}, students: {}, fusion: {}, tune: {models: {}}}  # if they are absent

stages:
  plan: {cmd: singdet stage plan, always_changed: true, outs: [build/plan]}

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
  separator: {cmd: singdet stage separator, deps: [build/keys/separator], outs: [build/separator]}
  features:
    matrix: {name: "${features}"}
    cmd: singdet stage features ${item.name}
    deps: ["build/plan/features/${item.name}.json", build/corpora/main]
    outs: ["build/features/${item.name}"]

  train:
    matrix: {name: "${models}"}
    cmd: singdet stage train ${item.name}
    params: ["models.${item.name}"]
    deps: ["build/keys/models/${item.name}.json"]
    outs: ["build/models/${item.name}"]
  holdout:
    matrix: {name: "${holdout.models}"}
    cmd: singdet stage train ${item.name}_holdout
    deps: ["build/keys/models/${item.name}_holdout.json"]
    outs: ["build/models/${item.name}_holdout"]
  tune:
    matrix: {name: "${tune.models}"}
    cmd: singdet stage tune ${item.name}
    deps: ["build/plan/searches/${item.name}.json", "build/keys/models/${item.name}_tuned.json"]
    outs: ["build/searches/${item.name}"]
  tuned:
    matrix: {name: "${tune.models}"}
    cmd: singdet stage train ${item.name}_tuned
    deps: ["build/searches/${item.name}/best.json", "build/keys/models/${item.name}_tuned.json"]
    outs: ["build/models/${item.name}_tuned"]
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
    matrix: {name: "${models}"}
    cmd: singdet stage predict ${item.name}
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.name}"]
    outs: ["build/predictions/models/${item.name}"]
  predict_holdout:
    matrix: {name: "${holdout.models}"}
    cmd: singdet stage predict ${item.name}_holdout
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.name}_holdout"]
    outs: ["build/predictions/holdout/${item.name}_holdout"]
  predict_tuned:
    matrix: {name: "${tune.models}"}
    cmd: singdet stage predict ${item.name}_tuned
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.name}_tuned"]
    outs: ["build/predictions/tuned/${item.name}_tuned"]
  predict_cross:
    matrix: *cross
    cmd: singdet stage predict ${item.model}_on_${item.corpus}
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.model}_on_${item.corpus}"]
    outs: ["build/predictions/cross/${item.model}_on_${item.corpus}"]
  predict_fusion:
    matrix: {name: "${fusion}"}
    cmd: singdet stage predict ${item.name}
    deps: [build/plan/predict.json, build/corpora, "build/models/${item.name}"]
    outs: ["build/predictions/fusion/${item.name}"]
  predict_students:
    matrix: {name: "${students}"}
    cmd: singdet stage predict ${item.name}
    deps: [build/plan/predict.json, build/corpora, "build/students/${item.name}"]
    outs: ["build/predictions/students/${item.name}"]

  ensembles:
    cmd: singdet stage ensembles
    deps: [build/plan/ensembles.json, build/corpora, build/predictions]
    outs: [build/ensembles]
  evaluate:
    cmd: singdet stage evaluate
    deps: [build/plan/evaluate.json, build/corpora, build/separator, build/predictions, build/ensembles,
      build/models, build/students]
    outs: [build/evaluation, reports/results.csv, reports/comparisons.csv, reports/curves, reports/plots]
    metrics: [reports/metrics.json]
  stress:
    cmd: singdet stage stress
    deps: [build/plan/stress.json, build/corpora, build/evaluation, reports/results.csv]
    outs: [reports/stress.csv]
  export:
    matrix: {name: "${export.models}"}
    cmd: singdet stage export ${item.name}
    deps: [build/plan/export.json, build/evaluation, reports/results.csv]
    outs: ["build/bundles/${item.name}"]
  report:
    cmd: singdet stage report
    deps: [build/plan/report.json, build/corpora, build/evaluation, build/searches,
           reports/results.csv, reports/plots, reports/stress.csv]
    outs: [reports/index.html, reports/figures, reports/tables]
  track:
    cmd: singdet stage track
    deps: [build/plan/track.json, build/evaluation, build/searches, build/bundles, reports/results.csv]
    outs: [{.singdet/tracked: {cache: false}}]

plots:  # `evaluate` writes their templates
  - reports/curves: {template: reports/plots/epochs.template, x: epoch, y: valid_accuracy}
  - reports/plots/roc.csv: {template: reports/plots/thresholds.template, x: false_vocal_rate, y: recall}
  - reports/plots/precision_recall.csv: {template: reports/plots/thresholds.template, x: recall, y: precision}
  - reports/plots/confusion.csv: {template: reports/plots/confusion.template, x: prediction, y: truth}
