title: Gopatoti 2022
chapter: 5
modality: xray
phantoms: {classes: [covid, non_covid]}
headline: {model: MLTF+IWS, task: binary, split: holdout90}
own_defaults:
  dataset: deepcovid_nih
  weights_dir: null
  folds: 5
  population: 5
  iterations: 20
  epochs: 10
  segnet_epochs: 24
  lung_masks: lung_masks
models: [
  MLTF+IWS, MLTF+IWS5, MLTF+IWS10, MLTF+IWS15, MLTF+Random, MLTF+CNN, Maps+CNN, Lungs+CNN,
  Transfer, BayesianCNN, DeepCNN, RND-CNN,
]
protocols: [as_published, leak_free, external, shuffled_labels]
stand_in_methods: [Transfer, BayesianCNN, DeepCNN, RND-CNN]
scoring: {prevalence: 0.035} # DeepCovid's share of cases: 184 of 5,184
compares_all_pairs: false
choices: {lung_masks: [lung_masks, phantom, none]}
