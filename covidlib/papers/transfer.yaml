title: When does a model transfer?
chapter: 92
modality: xray
phantoms: {classes: [tuberculosis, normal], images_per_patient: 1}
headline: {model: Baseline, task: binary, split: cv5}
own_defaults:
  dataset: shenzhen_tb
  positive: tuberculosis
  weights_dir: null
  folds: 5
  test_images: 200
  repeats: 10
  local_patients: 10
models: [
  Ozyurt, Ozcan, Narin, Ayalew, Gopatoti, Baseline, BoxBlanked, LungsOnly, LungsCropped, DINO,
  DINOLungsOnly, DINOLungsCropped, Recipe,
]
protocols: [across_sets, leak_free, other_hospital, confounded]
external_protocols: [across_sets, leak_free, other_hospital, confounded]
published_with: {weights: stand_in}
colours: {other_hospital: "#009E73", across_sets: "#009E73"}
words: {other_hospital: at the other hospital}
