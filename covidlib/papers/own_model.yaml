title: Your own model
chapter: 93
modality: xray
phantoms: {classes: [covid, normal]}
headline: {model: Model, task: covid_vs_rest, split: cv5}
own_defaults:
  dataset: ozturk_cxr
  builder: null
  inputs: auto
  size: 224
  folds: 5
  lung_masks: lung_masks
models: [Model]
protocols: [by_image, leak_free, shuffled_labels, lungs_hidden, external]
compares_all_pairs: false
colours: {by_image: "#E69F00"}
words: {by_image: split by image}
choices: {inputs: [auto, images, pixels], lung_masks: [lung_masks, phantom, none]}
is_template: true
