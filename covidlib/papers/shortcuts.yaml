title: The baseline
chapter: 90
modality: xray
phantoms: {classes: [covid, normal]}
headline: {model: Baseline, task: covid_vs_rest, split: cv5}
own_defaults:
  dataset: ozturk_cxr
  weights_dir: null
  folds: 5
  segnet_epochs: 24
  lung_masks: lung_masks
  occluded: 30
models: [Baseline, LungsOnly, LungsBlanked, MaskOnly, BoxBlanked]
protocols: [leak_free, external, within_external, occlusion]
compares_all_pairs: false
choices: {lung_masks: [lung_masks, phantom, none]}
external_protocols: [external, within_external]
