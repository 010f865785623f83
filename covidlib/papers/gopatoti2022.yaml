title: Gopatoti 2022
chapter: 5
modality: xray
phantoms: {classes: [covid, non_covid]}
headline: {model: MLTF+IWS, task: binary, split: holdout90}
own_defaults:
  dataset: deepcovid_nih
  weights_dir: null
  folds: 5
  splits: all
  population: 5
  iterations: 20
  segnet_epochs: 24
  lung_masks: lung_masks
  region: binary
  fusion: bytes
  resolution: 128
  class_weights: true
  epochs: 10
  search_sees: all
models: [
  MLTF+IWS, MLTF+IWS5, MLTF+IWS10, MLTF+IWS15, MLTF+Random, MLTF+CNN, Maps+CNN, Lungs+CNN,
  Transfer, MMCOVID-NET-III, BayesianCNN, DeepCNN, Gayathri, AuxiliaryGAN, DeepLSTM, RND-CNN,
]
protocols: [as_published, leak_free, external, shuffled_labels]
stand_in_methods:
  [Transfer, MMCOVID-NET-III, BayesianCNN, DeepCNN, Gayathri, AuxiliaryGAN, DeepLSTM, RND-CNN]
scoring: {prevalence: 0.035} # DeepCovid's share of cases: 184 of 5,184
words: {sensitivity_at_2_percent: TPR at an FPR of 2%}
compares_all_pairs: false
choices:
  splits: [all, holdout, folds]
  lung_masks: [lung_masks, phantom, none]
  region: [binary, masked, cropped]
  fusion: [bytes, parity]
  search_sees: [all, training]
images: {covid: 184, non_covid: 5000}
open_points:
  settings: [region, fusion, resolution, class_weights, epochs, search_sees]
calls: {sensitivity: TPR, specificity: TNR}
