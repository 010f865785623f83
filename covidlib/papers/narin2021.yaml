title: Narin 2021
chapter: 3
modality: xray
phantoms: {classes: [covid, normal, viral_pneumonia]}
headline: {model: Combined+PSO+SVM, task: covid_vs_rest, split: cv10}
own_defaults:
  dataset: radiography_3class
  weights_dir: null
  folds: 10
  agents: 10
  iterations: 100
  fitness: folds
  standardise: true
  box: fixed
  pheromone: kept
models: [
  ResNet50+SVM, ResNet101+SVM, IncResNetV2+SVM, Combined+SVM,
  ResNet50+kNN, ResNet101+kNN, IncResNetV2+kNN, Combined+kNN,
  ResNet50+PSO+SVM, ResNet101+PSO+SVM, IncResNetV2+PSO+SVM, Combined+PSO+SVM,
  ResNet50+PSO+kNN, ResNet101+PSO+kNN, IncResNetV2+PSO+kNN, Combined+PSO+kNN,
  ResNet50+ACO+SVM, ResNet101+ACO+SVM, IncResNetV2+ACO+SVM, Combined+ACO+SVM,
  ResNet50+ACO+kNN, ResNet101+ACO+kNN, IncResNetV2+ACO+kNN, Combined+ACO+kNN,
  ResNet50+RandomPSO+SVM, ResNet101+RandomPSO+SVM, IncResNetV2+RandomPSO+SVM, Combined+RandomPSO+SVM,
  ResNet50+RandomPSO+kNN, ResNet101+RandomPSO+kNN, IncResNetV2+RandomPSO+kNN, Combined+RandomPSO+kNN,
  ResNet50+RandomACO+SVM, ResNet101+RandomACO+SVM, IncResNetV2+RandomACO+SVM, Combined+RandomACO+SVM,
  ResNet50+RandomACO+kNN, ResNet101+RandomACO+kNN, IncResNetV2+RandomACO+kNN, Combined+RandomACO+kNN,
]
protocols: [as_published, leak_free, external, shuffled_labels, scaled_kernel]
published_with: {weights: stand_in}
images: {covid: 219, normal: 1341, viral_pneumonia: 1345}
choices: {fitness: [folds, holdout], box: [fixed, swept], pheromone: [kept, evaporated]}
open_points:
  settings: [fitness, standardise, box, pheromone]
calls: {sensitivity: recall}
