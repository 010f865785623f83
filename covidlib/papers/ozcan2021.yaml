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
  evaluations: 30
  smooth_across: features
  window: 3
  contiguous_folds: false
  scaling: per_feature
  after_relu: false
models: [SLB1, SLB2, SLB3, SLB4, FFB1, FFB2, FFB3, FFB4, FFB5, FFB6]
protocols:
  [as_published, leak_free, external, shuffled_labels, movmean_across_images, movmean_shuffled]
published_with: {weights: stand_in}
images: {covid: 125, no_finding: 500, pneumonia: 500}
choices: {smooth_across: [features, images], scaling: [per_feature, overall]}
open_points:
  settings: [smooth_across, window, contiguous_folds, scaling, after_relu]
calls:
  balanced_accuracy: sensitivity
  macro_specificity: specificity
  macro_precision: precision
  macro_f1: F1 score
