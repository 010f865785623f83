title: Ozyurt 2021
chapter: 1
modality: ct
phantoms: {classes: [covid, non_covid]}
headline: {model: DNN, task: binary, split: cv10}
models: [ANN, DNN]
protocols:
  [as_published, selection_nested, leak_free, external, shuffled_labels, weights_carried_over]
scoring: {per_fold: true}
