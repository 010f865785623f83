title: Ayalew 2022
chapter: 4
modality: xray
phantoms: {classes: [covid, normal]}
headline: {model: CNN+HOG+SVM, task: binary, split: holdout80}
own_defaults:
  dataset: radiography_2class
  folds: 1
  epochs: 50
  augmentation: 2.4
  gate_epochs: 25
  bm3d: false
models: [
  RawCNN, RawCNN+SVM, RawCNN+RF, RawHOG+SVM, RawHOG+RF,
  CNN, CNN+SVM, CNN+RBFSVM, CNN+PolySVM, CNN+SigmoidSVM, CNN+RF, HOG+SVM, HOG+RF,
  CNN+HOG+SVM, CNN+HOG+RBFSVM, CNN+HOG+PolySVM, CNN+HOG+SigmoidSVM, CNN+HOG+RF,
  AlexNet, AlexNet+SVM, AlexNet+RF, YOLO,
]
protocols:
  [as_published, leak_free, external, shuffled_labels, child_controls, child_controls_leak_free]
copies_setting: augmentation
colours: {child_controls_leak_free: "#56B4E9"}
words: {child_controls_leak_free: "child controls, leak-free"}
untimed: [CNN+HOG+SVM] # we time its network, and the paper its classifier
