title: Ozyurt 2021
chapter: 1
modality: ct
phantoms: {classes: [covid, non_covid]}
headline: {model: DNN, task: binary, split: cv10}
own_defaults:
  dataset: covid_ct
  folds: 10
  min_features: 20
  max_features: 1000
  nca_iterations: 50
  shuffles: 3
models: [ANN, DNN]
protocols:
  [as_published, selection_nested, leak_free, external, shuffled_labels, weights_carried_over]
scoring: {per_fold: true}
colours: {selection_nested: "#56B4E9"}
words: {n_after_relieff: features after ReliefF}
