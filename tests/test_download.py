import hashlib
import io
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest
from server import serve

from covidlib._core.errors import InputError
from covidlib.cli import main
from covidlib.data import download, load_dataset, manifest

NAMES = ["p3-89%0.png", "Covid (1).png", "a[1]#?.png", "71%20.jpg", "same bytes.png"]
FILES = {f"/some folder/{name}": name.encode() * 99 for name in NAMES[:-1]}
FILES[f"/some folder/{NAMES[-1]}"] = FILES[f"/some folder/{NAMES[0]}"]


@pytest.fixture
def register(tmp_path, monkeypatch):
    """Make the manifest hold one dataset, `tiny`, at a given address; return its class folder."""
    monkeypatch.setenv("COVIDLIB_DATA", str(tmp_path / "data"))
    rows = [
        (f"covid/{name}", str(int(i < 2)), hashlib.sha256(content).hexdigest(), "here", path[1:])
        for i, (name, (path, content)) in enumerate(zip(NAMES, FILES.items(), strict=True))
    ]
    columns = ["file", "sample", "sha256", "source", "source_path"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "tiny.csv", index=False)
    entry = manifest.manifest()["covid_ct"]

    def at(address):
        changes = {
            "name": "tiny",
            "sources": {"here": manifest.Source(files=address, archive=f"{address}/all.tar.gz")},
            "registry": str(tmp_path / "tiny.csv"),
        }
        monkeypatch.setattr(
            manifest, "manifest", lambda: {"tiny": entry.model_copy(update=changes)}
        )
        return tmp_path / "data" / "tiny" / "covid"

    return at


def contents(folder):
    return {f"/some folder/{path.name}": path.read_bytes() for path in folder.glob("*")}


def test_fetch_takes_awkward_names_retries_and_asks_only_for_what_is_lacking(register):
    first, second, *_ = FILES
    with serve(FILES, {first: [429, 503], second: ["cut"]}) as (address, requests):
        folder = register(address)
        assert main(["data", "fetch", "--sample"]) == 0
        assert set(requests) == {first, second}
        assert main(["data", "verify"]) == 1
        assert main(["data", "fetch", "tiny"]) == 0
        assert contents(folder) == FILES
        (folder / NAMES[1]).write_bytes(b"damaged")
        assert main(["data", "verify"]) == 1
        requests.clear()
        assert main(["data", "fetch"]) == main(["data", "verify"]) == 0
        assert requests == [second]


def test_missing_wrong_and_cut_files_never_enter_and_a_rerun_resumes(register, capsys):
    sound, wrong, cut, absent, twin = FILES
    served = {path: FILES[path] for path in (cut, sound)} | {wrong: b"something else"}
    with serve(served, {cut: ["cut"] * 3}) as (address, requests):
        folder = register(address)
        assert main(["data", "fetch"]) == 1
        message = capsys.readouterr().err
        assert all(word in message for word in (*NAMES[1:4], "404", "SHA-256", "data import"))
        assert set(contents(folder)) == {sound, twin}
        assert twin not in requests  # it has the same bytes
        served.update(FILES)
        requests.clear()
        assert main(["data", "fetch"]) == 0
        assert sorted(requests) == sorted([absent, wrong, cut])


@pytest.mark.parametrize(
    ("answers", "n_requests"), [([], 2), (["cut"], 3), ([404], 5)], ids=["sound", "cut", "gone"]
)
def test_many_files_come_in_one_archive(answers, n_requests, register, monkeypatch):
    monkeypatch.setattr(download, "ARCHIVE_FROM", 2)
    packed, left_out = io.BytesIO(), list(FILES)[3]
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        members = {"../unrelated": np.random.default_rng(0).bytes(50_000)} | FILES
        for name in [name for name in members if name != left_out]:
            member = tarfile.TarInfo(name)
            member.size = len(members[name])
            archive.addfile(member, io.BytesIO(members[name]))
    served = FILES | {"/all.tar.gz": packed.getvalue()}
    with serve(served, {"/all.tar.gz": answers}) as (address, requests):
        folder = register(address)
        assert main(["data", "fetch"]) == 0
    assert contents(folder) == FILES
    assert (len(requests), requests[-1]) == (n_requests, left_out)


@pytest.mark.parametrize("status", [403, 429])
def test_it_waits_as_long_as_it_is_told_and_says_so(status, register, capsys, monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    with serve(FILES, {next(iter(FILES)): [status] * 7}, wait=90) as (address, _):
        register(address)
        assert main(["data", "fetch"]) == 0
    assert waits == [90] * 7
    assert f"answered {status}. Waiting 90 s" in capsys.readouterr().err


def test_a_dead_server_gives_the_remedy(register, capsys):
    with serve({}) as (address, _):
        register(address)
    assert main(["data", "fetch"]) == 1
    assert "COVIDLIB_DATA" in capsys.readouterr().err


@pytest.mark.parametrize("form", ["folder", "zip", "folder of zips"])
def test_import_finds_renamed_files_by_hash(register, tmp_path, form):
    folder, source = register("unused"), tmp_path / "mine"
    source.mkdir()
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for number, content in enumerate({*FILES.values(), b"unrelated"}):
            archive.writestr(f"deep/{number}.bin", content)
    if form == "folder":
        zipfile.ZipFile(tmp_path / "all.zip").extractall(source)
    elif form == "zip":
        source = tmp_path / "all.zip"
    else:
        (tmp_path / "all.zip").rename(source / "all.zip")
    assert main(["data", "import", str(source)]) == 0
    assert contents(folder) == FILES


def test_import_of_nothing_useful_fails(register, tmp_path):
    register("unused")
    assert main(["data", "import", str(tmp_path / "absent")]) == 1
    assert main(["data", "import", str(tmp_path)]) == 1


def test_manifest_agrees_with_its_registries():
    entries = manifest.manifest()
    assert len(entries) == 12
    for entry in entries.values():
        files = entry.files()
        assert files["label"].value_counts().to_dict() == entry.classes
        assert files["file"].str.casefold().is_unique
        assert files["sha256"].str.fullmatch("[0-9a-f]{64}").all()
        assert files["archive"].str[-40:].equals(files["url"].str.extract("([0-9a-f]{40})")[0])
        assert files["url"].str.match(r"https://.*/[0-9a-f]{40}/").all()
    with pytest.raises(InputError, match="covid_ct"):
        load_dataset("covid-ct")


def test_every_real_sample_loads(real_sample):
    for name, entry in manifest.manifest().items():
        assert load_dataset(name, sample=True).classes == sorted(entry.classes)
