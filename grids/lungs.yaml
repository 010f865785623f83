# The baseline with and without the lungs, on the data of the four X-ray chapters.
papers: shortcuts
datasets: [ozturk_cxr, radiography_3class, radiography_2class, deepcovid_nih]
