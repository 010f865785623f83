# The named datasets. `citation` holds keys of book/references.bib. `sources` are public copies
# at pinned commits; credit belongs to the makers. `registry` lies inside the covidlib package
# and gives each file's label, patient, SHA-256 and place in its source.

covid_ct:
  title: COVID-CT
  modality: ct
  makers: Zhao, Zhang, He and Xie (2020)
  citation: [zhao2020]
  home: https://github.com/UCSD-AI4H/COVID-CT
  terms: No licence. Copyright stays with the articles that the images were taken from.
  classes: {covid: 349, non_covid: 397}
  against_paper: The same images as Ozyurt et al. used.
  external: sarscov2_ct
  sources:
    ct: &ct
      files: https://raw.githubusercontent.com/Coronavirus-Visualization-Team/CVT_COVID-CT-CNN/24d2b4890756bf6bdbda8236a89518ccbaf7dabd
      archive: https://codeload.github.com/Coronavirus-Visualization-Team/CVT_COVID-CT-CNN/tar.gz/24d2b4890756bf6bdbda8236a89518ccbaf7dabd
  registry: data/registry/covid_ct.csv

ozturk_cxr:
  title: Ozturk et al.'s chest X-rays
  modality: xray
  makers: Ozturk et al. (2020), from Cohen et al. and NIH ChestX-ray8 (Wang et al. 2017)
  citation: [ozturk2020, cohen2020, wang2017]
  home: https://github.com/muhammedtalo/COVID-19
  terms: Per image; unstated, CC BY-NC-SA or CC BY-NC-ND.
  classes: {covid: 124, no_finding: 500, pneumonia: 500}
  against_paper: >-
    The same images as Ozcan used, but for one COVID-19 file that we could not obtain
    (covid-19-pneumonia-14-PA.png).
  controls: no_finding
  external: cohen_external
  sources:
    ozturk: &ozturk
      files: https://raw.githubusercontent.com/muhammedtalo/COVID-19/ee3e2cffc0824711bed675275506b26f19be7198
      archive: https://codeload.github.com/muhammedtalo/COVID-19/tar.gz/ee3e2cffc0824711bed675275506b26f19be7198
  registry: data/registry/ozturk_cxr.csv

radiography_3class:
  title: COVID-19 Radiography Database, three classes
  modality: xray
  makers: Chowdhury et al. (2020) and Rahman et al. (2021); children from Kermany et al. (2018)
  citation: [chowdhury2020, rahman2021, kermany2018]
  home: https://www.kaggle.com/datasets/tawsifurrahman/covid19-radiography-database
  terms: No licence. Research use is invited, with citation.
  classes: {covid: 219, normal: 1341, viral_pneumonia: 1338}
  against_paper: >-
    A stand-in for the first release (219, 1341 and 1345 images of 1024 px), which Narin used and
    we could not obtain. The normal and viral images are that release's, resized by third parties.
    33 COVID-19 images are known to be its own; 186 are a seeded draw from the later release.
  stand_in: true
  controls: normal
  external: cohen_external
  original_files: false
  sources:
    first_release: &first_release
      files: https://raw.githubusercontent.com/GitKentC/lundis/88ce7e355bb9a0b7f493a0750fbfb9a6b9d7af4e
      archive: https://codeload.github.com/GitKentC/lundis/tar.gz/88ce7e355bb9a0b7f493a0750fbfb9a6b9d7af4e
    radiography: &radiography
      files: https://raw.githubusercontent.com/rtchanon/Machine-Learning-for-COVID-19-detection-from-chest-X-RAYS/744af3631b6055c5c808f56d7c3d65bd0aa3439d
      archive: https://codeload.github.com/rtchanon/Machine-Learning-for-COVID-19-detection-from-chest-X-RAYS/tar.gz/744af3631b6055c5c808f56d7c3d65bd0aa3439d
  registry: data/registry/radiography_3class.csv

radiography_2class:
  title: COVID-19 Radiography Database, two classes
  modality: xray
  makers: Chowdhury et al. (2020) and Rahman et al. (2021)
  citation: [chowdhury2020, rahman2021]
  home: https://www.kaggle.com/datasets/tawsifurrahman/covid19-radiography-database
  terms: No licence. Research use is invited, with citation.
  classes: {covid: 1250, normal: 1250}
  against_paper: >-
    A stand-in of the same size. 300 of Ayalew et al.'s images are private, and we could not
    identify the source of the other 2200. The controls here are mostly adults.
  stand_in: true
  external: cohen_external
  original_files: false
  sources:
    radiography: *radiography
  registry: data/registry/radiography_2class.csv

deepcovid_nih:
  title: DeepCovid cases with NIH controls
  modality: xray
  makers: Minaee et al. (2020), from Cohen et al.; controls from NIH ChestX-ray8 (Wang et al. 2017)
  citation: [minaee2020, cohen2020, wang2017]
  home: https://github.com/shervinmin/DeepCovid
  terms: Per image; unstated, CC BY-NC-SA or CC BY-NC-ND.
  classes: {covid: 175, non_covid: 1000}
  against_paper: >-
    A stand-in. It has 175 of DeepCovid's 184 COVID-19 images. DeepCovid's 5000 controls are
    CheXpert's, which may not be copied, so the 1000 NIH images of ozturk_cxr (half of them
    pneumonia) replace them. Cases are 15% here and 3.5% there.
  stand_in: true
  external: cohen_external
  sources:
    cohen: &cohen
      files: https://raw.githubusercontent.com/Prashant-Tiwari26/Breathing-Problem-Classification/fb8e28034f009bd12cb8eb59254305a83a03b2c5
      archive: https://codeload.github.com/Prashant-Tiwari26/Breathing-Problem-Classification/tar.gz/fb8e28034f009bd12cb8eb59254305a83a03b2c5
    ozturk: *ozturk
  registry: data/registry/deepcovid_nih.csv

lung_masks:
  title: Montgomery and Shenzhen chest X-rays with lung masks
  modality: xray
  makers: Jaeger et al. (2014), US National Library of Medicine
  citation: [jaeger2014]
  home: US National Library of Medicine
  terms: We have not seen the terms. The Shenzhen masks are reported to be CC BY-NC-SA 4.0.
  classes: {image: 704, mask: 704}
  against_paper: >-
    No paper names its training masks. These, at 512 px, train the lung segmenter and the
    chest X-ray gate.
  original_files: false
  sources:
    masks: &masks
      files: https://raw.githubusercontent.com/rochadiego/MultiResUNet-lung-segmentation/234c65ba9f3cd7e4c9f84b476745ff928694470f
      archive: https://codeload.github.com/rochadiego/MultiResUNet-lung-segmentation/tar.gz/234c65ba9f3cd7e4c9f84b476745ff928694470f
  registry: data/registry/lung_masks.csv

sarscov2_ct:
  title: SARS-CoV-2 CT-scan dataset
  modality: ct
  makers: Soares et al. (2020)
  citation: [soares2020]
  home: https://www.kaggle.com/datasets/plameneduardo/sarscov2-ctscan-dataset
  terms: Reported to be CC BY-NC-SA 4.0.
  classes: {covid: 1252, non_covid: 1229}
  against_paper: >-
    Used by none of the papers. Our external test for CT, from Brazil. It has 60 patients in each
    class, but no ids. Files with near numbers show the same chest, so we cut each class into 60
    runs of numbers, and keep each run together.
  patients_per_class: 60
  sources:
    ct: *ct
  registry: data/registry/sarscov2_ct.csv

cohen_external:
  title: COVID-19 Image Data Collection, other patients
  modality: xray
  makers: Cohen, Morrison and Dao (2020)
  citation: [cohen2020]
  home: https://github.com/ieee8023/covid-chestxray-dataset
  terms: Per image.
  classes: {covid: 179, no_finding: 15, other_disease: 198}
  against_paper: >-
    Our external test for X-rays. Frontal images of patients that ozturk_cxr and DeepCovid do not
    use. Cases and controls come from the collection that supplied the training cases. Most
    controls have another disease, and they differ from the cases in view and site.
  sources:
    cohen: *cohen
  registry: data/registry/cohen_external.csv

actualmed:
  title: Actualmed COVID-19 chest X-rays
  modality: xray
  makers: The COVID-Net team, with Actualmed and Universitat Jaume I (2020)
  citation: [actualmed2020]
  home: https://github.com/agchung/Actualmed-COVID-chestxray-dataset
  terms: For research purposes only.
  classes: {covid: 26, no_finding: 18}
  against_paper: >-
    Used by none of the papers. A test set whose cases and controls come from one Spanish source.
    It has the 44 of the 185 labelled images that are under 4 MiB, which is no random draw. Its
    classes differ in view: 21 of the 26 cases are AP, and 4 of the 18 controls.
  sources:
    actualmed:
      files: https://raw.githubusercontent.com/agchung/Actualmed-COVID-chestxray-dataset/27240dd8dec9454bc97f9f3c0c432ef434de2517
      archive: https://codeload.github.com/agchung/Actualmed-COVID-chestxray-dataset/tar.gz/27240dd8dec9454bc97f9f3c0c432ef434de2517
  registry: data/registry/actualmed.csv

hannover:
  title: Hannover COVID-19 image repository
  modality: xray
  makers: Institute for Diagnostic and Interventional Radiology, Hannover Medical School (2020)
  citation: [hannover2020]
  home: https://github.com/ml-workgroup/covid-19-image-repository
  terms: CC BY 3.0.
  classes: {covid: 243}
  against_paper: >-
    Used by none of the papers. A test set of cases only, from 71 patients of one hospital. The
    later release of the radiography database took images from it.
  sources:
    hannover:
      files: https://raw.githubusercontent.com/ml-workgroup/covid-19-image-repository/ad7ab099b425f16e06bba22322336b7d6a732965
      archive: https://codeload.github.com/ml-workgroup/covid-19-image-repository/tar.gz/ad7ab099b425f16e06bba22322336b7d6a732965
  registry: data/registry/hannover.csv

shenzhen_tb:
  title: Shenzhen tuberculosis chest X-rays
  modality: xray
  makers: Jaeger et al. (2014), US National Library of Medicine
  citation: [jaeger2014]
  home: US National Library of Medicine
  terms: We have not seen the terms.
  classes: {normal: 279, tuberculosis: 287}
  against_paper: >-
    Used by none of the papers. One half of our positive control: cases and controls from one
    hospital. These are the Shenzhen images of lung_masks, at 512 px, under their diagnoses.
  external: montgomery_tb
  original_files: false
  sources:
    masks: *masks
  registry: data/registry/shenzhen_tb.csv

montgomery_tb:
  title: Montgomery County tuberculosis chest X-rays
  modality: xray
  makers: Jaeger et al. (2014), US National Library of Medicine
  citation: [jaeger2014]
  home: US National Library of Medicine
  terms: We have not seen the terms.
  classes: {normal: 80, tuberculosis: 58}
  against_paper: >-
    Used by none of the papers. The other half of our positive control, from one screening
    programme. These are the Montgomery images of lung_masks, at 512 px, under their diagnoses.
  external: shenzhen_tb
  original_files: false
  sources:
    masks: *masks
  registry: data/registry/montgomery_tb.csv
