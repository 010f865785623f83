# How far the headline moves with the folds, the searches and the starting weights.
papers: [ozyurt2021, ozcan2021, narin2021]
seeds: [0, 1, 2, 3, 4]
settings: {models: headline, protocols: [as_published, leak_free], weights: stand_in}
