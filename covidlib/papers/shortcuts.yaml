title: The baseline
chapter: 90
modality: xray
phantoms: {classes: [covid, normal]}
headline: {model: Baseline, task: covid_vs_rest, split: cv5}
models: [Baseline, LungsOnly, LungsBlanked, MaskOnly, BoxBlanked, ViewOnly]
protocols: [leak_free, external, within_external, occlusion]
compares_all_pairs: false
choices: {lung_masks: [lung_masks, phantom, none]}
