"""Getting registered files into the data folder. Nothing enters it without the right hash."""

import hashlib
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import requests
import urllib3
from requests.adapters import HTTPAdapter, Retry

from covidlib._core.errors import InputError
from covidlib._core.files import replacing
from covidlib._core.fingerprint import file_hash
from covidlib._core.progress import Task, notice, progress, working_on

ARCHIVE_FROM = 250  # files wanted of one commit; fewer are cheaper one by one
ATTEMPTS = 3  # for a body that arrives cut or wrong
LARGEST_FILE = 50_000_000  # no registered file is larger
CUT_SHORT = (urllib3.exceptions.HTTPError, tarfile.TarError, EOFError)

Wanted = dict[str, list[Path]]  # a SHA-256, and the places that lack its file


class Patient(Retry):
    """Waits as long as a host asks, or else ever longer, and says so."""

    RETRY_AFTER_STATUS_CODES = Retry.RETRY_AFTER_STATUS_CODES | {403}

    def sleep(self, response: Any = None) -> None:
        seconds = (response and self.get_retry_after(response)) or self.get_backoff_time()
        if seconds >= 1:
            answer = f"answered {response.status}" if response else "did not answer"
            notice(f"The host {answer}. Waiting {seconds:.0f} s to try again.", passing=True)
        super().sleep(response)


RETRY = Patient(
    total=10, connect=1, other=0, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504)
)


def lacking(files: pd.DataFrame) -> pd.DataFrame:
    """The rows of a registry whose file is absent or has other bytes than registered."""
    pairs = zip(files["path"], files["sha256"], strict=True)
    return files[[not (path.is_file() and file_hash(path) == sha) for path, sha in pairs]]


def fetch(files: pd.DataFrame) -> int:
    """Download what the data folder lacks, each content once, and return the number of files."""
    missing = lacking(files)
    wanted = _by_hash(missing)
    faults: list[str] = []
    for row in files.drop(missing.index).itertuples():
        if row.sha256 in wanted:  # another dataset has it
            _keep(row.path.read_bytes(), wanted)
    task = Task("Downloading", len(wanted))
    with requests.Session() as session, working_on(task):
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        try:
            for archive, rows in missing.drop_duplicates("sha256").groupby("archive", sort=False):
                for content in _from_source(session, str(archive), rows, wanted, faults):
                    task.done += _keep(content, wanted) > 0
        except requests.RequestException as error:  # the host is gone, or keeps refusing
            faults.insert(0, str(error))
    if wanted:
        raise InputError(
            f"{sum(map(len, wanted.values()))} of {len(missing)} files could not be downloaded:\n  "
            + "\n  ".join(faults[:5])
            + "\nRun `covidlib data fetch` again to resume, or `covidlib data import` on a folder"
            " or zip that holds them. COVIDLIB_DATA points to a data folder you already have."
        )
    return len(missing)


def _from_source(
    session: requests.Session, archive: str, rows: pd.DataFrame, wanted: Wanted, faults: list[str]
) -> Iterator[bytes]:
    """Contents from one commit, until none of `rows` is `wanted` any more."""
    hashes = set(rows["sha256"])
    for _ in range(ATTEMPTS):
        if len(hashes & wanted.keys()) < ARCHIVE_FROM:
            break
        # After a cut, try again. After the end or a refusal, what is left comes file by file.
        with suppress(*CUT_SHORT):
            with suppress(requests.HTTPError), _get(session, archive) as response:
                for content in _members(response):
                    yield content
                    if wanted.keys().isdisjoint(hashes):
                        return
            break
    for row in rows.itertuples():
        fault = "the download was cut short or has the wrong SHA-256"
        try:
            for _ in range(ATTEMPTS):
                if row.sha256 in wanted:
                    with suppress(*CUT_SHORT), _get(session, row.url) as response:
                        yield response.raw.read(LARGEST_FILE, decode_content=True)
        except requests.HTTPError as error:
            fault = str(error)
        if row.sha256 in wanted:
            faults.append(f"{row.path.name}: {fault}")


def _get(session: requests.Session, url: str) -> requests.Response:
    response = session.get(url, timeout=(5, 60), stream=True)
    if not response.ok:
        response.close()
    response.raise_for_status()
    return response


def _members(response: requests.Response) -> Iterator[bytes]:
    """The files of a tar as they arrive. The archive itself is never stored."""
    with tarfile.open(fileobj=response.raw, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and member.size <= LARGEST_FILE:
                yield archive.extractfile(member).read()  # type: ignore[union-attr]


def import_files(files: pd.DataFrame, source: Path) -> int:
    """Copy lacking files from a folder or zip, by hash, and return how many were found."""
    if not (source.is_dir() or zipfile.is_zipfile(source)):
        raise InputError(f"{source} is neither a folder nor a whole zip file. Check the path.")
    wanted = _by_hash(lacking(files))
    return sum(_keep(content, wanted) for content in progress(_contents(source), "Searching"))


def _contents(source: Path) -> Iterator[bytes]:
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        if path.is_file() and zipfile.is_zipfile(path):
            try:
                with zipfile.ZipFile(path) as archive:
                    members = [m for m in archive.infolist() if m.file_size <= LARGEST_FILE]
                    yield from map(archive.read, members)
            except (zipfile.BadZipFile, RuntimeError) as error:
                raise InputError(f"{path}: {error}. Unpack it or download it again.") from None
        elif path.is_file() and path.stat().st_size <= LARGEST_FILE:
            yield path.read_bytes()


def _by_hash(files: pd.DataFrame) -> Wanted:
    return files.groupby("sha256")["path"].agg(list).to_dict()


def _keep(content: bytes, wanted: Wanted) -> int:
    """Store the content wherever it is wanted, and return in how many places that was."""
    paths = wanted.pop(hashlib.sha256(content).hexdigest(), [])
    for path in paths:
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return len(paths)
