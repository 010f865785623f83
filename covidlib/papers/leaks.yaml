title: Accuracy from nothing
chapter: 91
modality: xray
phantoms: {classes: [covid, normal], lesion: 0, n_patients: 100, size: 128}
headline: {model: Patients, task: binary, split: cv5}
own_defaults:
  dataset: phantom
  folds: 5
models: [Patients, Copies, WideCopies, Selection, Swarm, Smoothing, BestOfMany, CarryOver, Source]
protocols: [leak_free, leak_on, marked_source]
colours: {leak_on: "#E69F00"}
