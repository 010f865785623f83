"""Public datasets' folders and tables, in the forms in which they are downloaded."""

import shutil
from pathlib import Path

import pytest
from dicoms import write_dicom
from PIL import Image

from covidlib import InputError
from covidlib.data import load_dataset, make_phantoms

IMAGES = make_phantoms(n_patients=4, images_per_patient=1, size=64).images
CLASSES = ["covid"] * 4 + ["normal"] * 4
EIGHT = list(enumerate(CLASSES))


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*patterns, **header):
    for pattern in patterns:
        for n, label in EIGHT:
            split = ("train", "test")[n % 2]
            path = Path(pattern.format(n=n, label=label, split=split, Split=split.title()))
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".dcm":
                write_dicom(path, IMAGES[n], **header)
            else:
                Image.fromarray(IMAGES[n]).save(path)


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def by_number(data, column):
    table = data.table.sort_values("file", key=lambda f: f.str.extract(r"(\d)\.\w+$")[0])
    return table[column].tolist()


def offered_description(table):
    with pytest.raises(InputError) as refusal:
        load_dataset(table)
    return str(refusal.value), str(refusal.value).partition("\n\n")[2]


@pytest.mark.parametrize(
    "layout",
    [
        "{Split}_set/{label}",
        "{label}/{split}",
        "{split}ing data/{label}/run_2",
        "archive/chest_xray/{split}/{label}",
        "images/{label}/{split}",
    ],
)
def test_splits_are_splits_above_or_below_the_class(layout):
    save(f"d/{layout}/{{n}}.png")
    data = load_dataset("d")
    assert by_number(data, "label") == CLASSES
    assert by_number(data, "split") == ["train", "test"] * 4


def test_splits_in_the_classes_names_are_refused_until_they_are_merged():
    save("d/{label}_{split}/{n}.png")
    with pytest.raises(InputError, match="look like splits"):
        load_dataset("d")
    merged = write("d.yaml", "images: d", "labels: {covid: covid_*, normal: normal_*}")
    assert by_number(load_dataset(merged), "label") == CLASSES


def test_the_radiography_database_loses_its_masks_and_says_all_that_it_passes_over(capsys):
    save("d/{label}/images/{n}.png", "d/{label}/masks/{n}.png")
    Path("d/Viral").mkdir()
    write("d/Viral/scans.rar", "packed")
    assert len(load_dataset("d")) == 8
    said = capsys.readouterr().err
    for words in ("8 masks, in covid/masks/, normal/masks/", "1 in all: Viral/.", "scans.rar"):
        assert words in said


def test_kermanys_second_copy_is_passed_over_and_a_pattern_gives_its_patients():
    save("d/{split}/{label}/person{n}_{n}.jpeg", "d/chest_xray/{split}/{label}/person{n}_{n}.jpeg")
    data = load_dataset(write("d.yaml", "images: d", r"patient_pattern: 'person([0-5])'"))
    assert data.classes == ["covid", "normal"]
    assert by_number(data, "patient") == [*"012345", "", ""]
    assert "chest_xray/, whose 8 images" in data.notes[0]
    assert "does not fit 2" in data.notes[1]


def test_cohens_table():
    save("images/{n}.jpg")
    finding = {"covid": "Pneumonia/Viral/COVID-19", "normal": "No Finding"}
    header = "patientid,sex,age,finding,view,modality,location,folder,filename,clinical_notes,"
    notes = '"Fever, cough.\nSee Fig. 2, left"'
    rows = [f'{n},F,6{n},{finding[c]},PA,X-ray,"Ulm, DE",images,{n}.jpg,{notes},' for n, c in EIGHT]
    data = load_dataset(write("metadata.csv", header, *rows))
    assert data.positive() == finding["covid"]
    kept = data.table.loc[5, ["file", "patient", "age", "sex", "view", "site"]].tolist()
    assert kept == ["images/5.jpg", "5", "65", "F", "PA", "Ulm, DE"]
    write("metadata.csv", header, *rows, "9,M,,todo,Axial,CT,,volumes,9.nii.gz,,")
    assert "volumes/9.nii.gz" in offered_description("metadata.csv")[0]
    rules = "keep: {modality: x-ray}", "labels: {covid: '*COVID-19', normal: '*'}"
    data = load_dataset(write("d.yaml", "table: metadata.csv", *rules))
    assert by_number(data, "label") == CLASSES
    assert "Passed over 1 of 9 rows by modality." in data.notes


def test_actualmeds_table_loads_by_the_description_that_its_refusal_offers():
    save("images/CR.1.2.{n}.png")
    rows = [f"ANON{n},{label if n else ''},AP,CR.1.2.{n}.png" for n, label in EIGHT]
    message, description = offered_description(
        write("m.csv", "patientid,finding,view,imagename", *rows)
    )
    assert "CR.1.2.0.png: no label" in message
    assert by_number(load_dataset(write("m.yaml", description)), "label") == CLASSES[1:]


def test_hannovers_table_has_no_labels_and_no_extensions():
    save("png/f{n}.png")
    rows = [f"p{n // 2},f{n},m,ap" for n in range(8)]
    message, description = offered_description(
        write("data.csv", "patient_id,image_id,sex,projection", *rows)
    )
    assert "patient_id, image_id, sex, projection" in message
    data = load_dataset(write("d.yaml", description.replace("# label: covid", "label: covid")))
    assert (data.classes, data.table["group"].nunique()) == (["covid"], 4)
    assert set(data.table["view"]) == {"ap"}


def test_nihs_table_has_several_labels_in_one_and_its_images_in_many_folders():
    save("images_{split}/images/{n}.png")
    findings = ["Mass|Effusion", "Effusion", "Effusion|Mass", "Mass"] + ["No Finding"] * 4
    rows = [f"{n}.png,{finding},{n},05{n}Y,M,AP," for n, finding in enumerate(findings)]
    header = "Image Index,Finding Labels,Patient ID,Patient Age,Patient Gender,View Position,"
    assert "several labels" in offered_description(write("nih.csv", header, *rows))[0]
    data = load_dataset(write("d.yaml", "table: nih.csv", "labels: {wet: Effusion, dry: '*'}"))
    assert by_number(data, "label") == ["wet"] * 3 + ["dry"] * 5
    assert by_number(data, "age")[2] == "052Y"


def test_rsnas_table_has_a_row_for_each_box_and_facts_in_the_headers():
    save("stage_2_train_images/a-{n}.dcm", PatientSex="F", ViewPosition="PA")
    rows = [f"a-{n},{box},{int(n < 4)}" for n in range(8) for box in range(1 + (n < 4))]
    data = load_dataset(
        write("d.yaml", offered_description(write("l.csv", "patientId,x,Target", *rows))[1])
    )
    assert by_number(data, "label") == [*"11110000"]
    assert (data.positive(), *data.table.loc[0, ["sex", "view"]]) == ("1", "F", "PA")


def test_covid_nets_lists_have_spaces_and_no_header():
    save("{split}/{n}.png")
    rows = [f"COVID {n} {n}.png {label}" + " sirm" * (n < 4) for n, label in EIGHT]
    assert load_dataset(write("all.txt", *rows)).table["patient"].nunique() == 8
    write("a.txt", *rows[::2]), write("b.txt", *rows[1::2])
    data = load_dataset(write("d.yaml", "table: {train: a.txt, test: b.txt}"))
    assert by_number(data, "split") == ["train", "test"] * 4
    assert by_number(data, "label") == CLASSES


def test_part_of_a_dataset_loads_if_the_description_says_so():
    save("{n}.png")
    write("t.csv", "file,label", "absent.png,covid", *(f"{n}.png,{label}" for n, label in EIGHT))
    data = load_dataset(write("d.yaml", "table: t.csv", "skip_missing: true"))
    assert (len(data), data.notes) == (8, ("Passed over 1 rows whose file is missing.",))


def test_a_name_that_fits_two_files_is_refused():
    save("large/{n}.png", "small/{n}.png")
    table = write("t.csv", "file,label", *(f"{n}.png,{label}" for n, label in EIGHT))
    assert "large/0.png or small/0.png" in offered_description(table)[0]
    assert len(load_dataset(write("d.yaml", "table: t.csv", "images: small"))) == 8


def test_absolute_paths_in_a_table_do_not_reach_the_file_column(tmp_path):
    save("secret/scans/{label}/{n}.png")
    Path("tables").mkdir()
    rows = [f"{tmp_path}/secret/scans/{label}/{n}.png,{label}" for n, label in EIGHT]
    data = load_dataset(write("tables/t.csv", "file,label", *rows))
    assert data.table["file"].tolist() == [f"{label}/{n}.png" for n, label in EIGHT]


@pytest.mark.parametrize("closing", ['tube 5"', 'a 5" tube', "never closed"])
@pytest.mark.parametrize("row", ["{n}.png,{label},{note}", "{note},{n}.png,{label}"])
def test_a_stray_quote_is_refused_by_its_line(row, closing):
    save("{n}.png")
    notes = {2: '"hazy base', 3: closing}
    rows = [row.format(n=n, label=label, note=notes.get(n, "none")) for n, label in EIGHT]
    header = row.format(n="file", label="label", note="note").replace(".png", "")
    with pytest.raises(InputError, match="line 5: a quote opens"):
        load_dataset(write("t.csv", "Our scans", header, *rows))


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (("infected", "COVID(-)"), None),
        (("0", "-1"), None),
        (("1", "2"), None),
        (("covid-", "sick"), None),
        (("COVID-ve", "COVID+ve"), "COVID+ve"),
        (("0.0", "1.0"), "1.0"),
        (("non-COVID", "COVID-19"), "COVID-19"),
    ],
)
def test_a_negative_is_never_taken_as_the_class_of_interest(classes, positive):
    save("{n}.png")
    data = load_dataset(
        write("t.csv", "file,label", *(f"{n}.png,{classes[n % 2]}" for n in range(8)))
    )
    if positive:
        assert data.positive() == positive
    else:
        with pytest.raises(InputError, match="positive: say which"):
            data.positive()


def test_patient_ids_are_used_or_unknown_or_refused():
    save("{n}.png")
    rows = [f"{n}.png,{label},{n // 2}" for n, label in EIGHT]
    assert (
        load_dataset(write("t.csv", "file,label,subject_id", *rows)).table["group"].nunique() == 4
    )
    with pytest.raises(InputError, match=r"rounded .* 1\.01E\+12"):
        load_dataset(write("t.csv", "file,label,patient", *rows, "0.png,covid,1.01E+12"))
    for placeholder in ("ANONYMOUS", "St Elsewhere"):
        shutil.rmtree("d", ignore_errors=True)
        save("d/{label}/{n}.dcm", PatientID=placeholder)
        assert set(load_dataset("d").table["patient"]) == {""}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["tabel: t.csv"], "tabel: Extra"),
        (["table: absent.csv"], "no file"),
        (["table: t.csv", "images: absent"], "no folder"),
        (["table: t.csv", "columns: {patient: who}"], "no column 'who'. Choose from: file, label"),
        (["table: t.csv", "keep: {label: covd}"], "leaves no row. label holds covid, normal"),
        (["table: t.csv", "labels: {sick: covd}"], "no row is left for sick"),
        (["table: t.csv", "keep: {label: a}", "keep: {label: b}"], "line 3 repeats 'keep'"),
        (["table: t.csv", "patient_pattern: '('"], "patient_pattern"),
        (["table: t.csv", "patient_pattern: person"], "fits no file"),
    ],
)
def test_a_slip_in_a_description_is_named(lines, cause):
    save("{n}.png")
    write("t.csv", "file,label", *(f"{n}.png,{label}" for n, label in EIGHT))
    with pytest.raises(InputError, match=cause):
        load_dataset(write("d.yaml", *lines))
