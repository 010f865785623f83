title: Ayalew 2022
chapter: 4
modality: xray
phantoms: {classes: [covid, normal]}
headline: {model: CNN+HOG+SVM, task: binary, split: holdout80}
models: [
  RawCNN, RawCNN+SVM, RawCNN+RF, RawHOG+SVM, RawHOG+RF,
  CNN, CNN+SVM, CNN+RBFSVM, CNN+PolySVM, CNN+SigmoidSVM, CNN+RF, HOG+SVM, HOG+RF,
  CNN+HOG+SVM, CNN+HOG+RBFSVM, CNN+HOG+PolySVM, CNN+HOG+SigmoidSVM, CNN+HOG+RF,
  AlexNet, AlexNet+SVM, AlexNet+RF, YOLO,
]
protocols:
  [as_published, leak_free, external, shuffled_labels, child_controls, child_controls_leak_free]
