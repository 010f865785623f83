title: Ozyurt 2021
chapter: 1
modality: ct
phantoms: {classes: [covid, non_covid]}
headline: {model: DNN, task: binary, split: cv10}
own_defaults:
  dataset: covid_ct
  folds: 10
  shuffles: 3
  statistics: restored
  relief: classes
  nca_solver: lbfgs
  nca_iterations: 50
  nca_penalty: 1.0
  neighbours: 1
  min_features: 20
  max_features: 1000
  stopping: patience
  batch_norm: false
  optimiser: scg
models: [ANN, DNN]
protocols:
  [as_published, selection_nested, leak_free, external, shuffled_labels, weights_carried_over]
scoring: {per_fold: true}
colours: {selection_nested: "#56B4E9"}
words: {n_after_relieff: features after ReliefF}
images: {covid: 349, non_covid: 397}
choices:
  statistics: [restored, as_printed]
  relief: [classes, regression]
  nca_solver: [lbfgs, sgd]
  stopping: [patience, never, three_way]
  optimiser: [scg, momentum]
open_points:
  settings: [
    statistics, relief, nca_solver, nca_iterations, nca_penalty, neighbours, min_features,
    max_features, stopping, batch_norm, optimiser,
  ]
  knowing_the_target: {min_features: 989, max_features: 989, nca_iterations: 5}
  suspected_leaks: [weights_carried_over]
calls: {balanced_accuracy: accuracy}
