title: Ozcan 2021
chapter: 2
modality: xray
phantoms: {classes: [covid, no_finding, pneumonia]}
headline: {model: FFB3, task: binary, split: cv5}
own_defaults:
  dataset: ozturk_cxr
  weights_dir: null
  controls: null
  folds: 5
  window: 3
  evaluations: 30
models: [SLB1, SLB2, SLB3, SLB4, FFB1, FFB2, FFB3, FFB4, FFB5, FFB6]
protocols:
  [as_published, leak_free, external, shuffled_labels, movmean_across_images, movmean_shuffled]
published_with: {weights: stand_in}
