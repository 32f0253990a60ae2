"""A real `foreread serve` process, and a real Orthanc."""

import itertools
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import date

import httpx
from servers import eventually, free_port, program, running

from foreread.archive.phantom.scanner import write_scanned_study
from foreread.language.privacy.blanks import BLANK

PASSWORD = "correct horse"
_numbers = itertools.count(100)


def account(name, role):
    return {
        "name": name,
        "full_name": f"Test {role}",
        "organisation": "Test clinic",
        "password": PASSWORD,
        "role": role,
    }


def scanned(folder, **shown):
    """The files of a new patient's study; the last is the scanner's measurements."""
    number = next(_numbers)
    write_scanned_study(folder / str(number), number, shown, date(2026, 3, 14))
    return sorted((folder / str(number)).iterdir())


def filled(text):
    """With a value in each blank. An organ that was not assessed is confirmed, and not typed."""
    values = {"[measurement]": "12.5 mm", "[side]": "Both", "[not assessed]": "[not assessed]"}
    return BLANK.sub(lambda blank: values.get(blank[0], "As seen."), text)


class Service:
    def __init__(self, model, folder, *options):
        self.store, self.log, self.port = folder / "store", folder / "service.log", free_port()
        self.url, self.cache = f"http://127.0.0.1:{self.port}", str(folder / "cache")
        self.call = [
            sys.executable,
            "-m",
            "foreread",
            "serve",
            model,
            "--store",
            self.store,
            "--port",
            self.port,
            *options,
        ]
        self.api = httpx.Client(base_url=f"{self.url}/api", timeout=60)

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.call)),
                stdout=log,
                stderr=log,
                env=os.environ | {"FOREREAD_CACHE": self.cache},
            )
        eventually(lambda: self.process.poll() is not None or httpx.get(self.url).is_success)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log.read_text()

    @property
    def first_run(self):
        return re.findall(r"http\S+#/setup/\S+", self.log.read_text())[-1]

    def set_up(self):
        first = {
            "invitation": self.first_run.rpartition("/")[2],
            "user": account("signer", "signer"),
        }
        httpx.post(f"{self.url}/api/setup", json=first).raise_for_status()
        self.api = self.client("signer")
        return self

    def client(self, name, role=None):
        """With an API token of that account, which is made if a role is given."""
        if role:
            self.api.post("/users", json=account(name, role)).raise_for_status()
        with httpx.Client(base_url=f"{self.url}/api", headers={"x-foreread": "1"}) as browser:
            browser.post("/login", json={"name": name, "password": PASSWORD}).raise_for_status()
            token = browser.post("/tokens", json={"label": "tests"}).json()["token"]
        return httpx.Client(
            base_url=f"{self.url}/api", headers={"authorization": f"Bearer {token}"}, timeout=60
        )

    def upload(self, paths, route="/studies"):
        return self.api.post(
            route, files=[("files", (f"{p.parent.name}/{p.name}", p.read_bytes())) for p in paths]
        )

    def read(self, study):
        return self.api.get(f"/studies/{study}").raise_for_status().json()

    def drafted(self, study):
        return self.api.get(f"/studies/{study}?wait=55").raise_for_status().json()

    def add(self, paths):
        return self.drafted(self.upload(paths).raise_for_status().json()["studies"][0])

    def edit(self, study, section, text, api=None):
        change = {"section": section["name"], "revision": section["revision"], "text": text}
        return (api or self.api).put(f"/studies/{study['id']}/text", json=change)

    def complete(self, study):
        """Fill every blank and confirm every section."""
        for n in range(len(study["sections"])):
            section = study["sections"][n]
            study = self.edit(study, section, filled(section["text"])).json()
            seen = {"section": section["name"], "revision": study["sections"][n]["revision"]}
            study = (
                self.api.post(f"/studies/{study['id']}/confirmations", json=seen)
                .raise_for_status()
                .json()
            )
        return study

    def sign(self, study, api=None):
        return (api or self.api).post(
            f"/studies/{study['id']}/signature", json={"version": study["version"]}
        )


class Orthanc:
    def __init__(self, folder, receiver_port):
        self.folder, self.port, self.dicom_port = folder, free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(base_url=self.url, timeout=60)
        settings = {
            "StorageDirectory": str(folder / "orthanc"),
            "IndexDirectory": str(folder / "orthanc"),
            "HttpPort": self.port,
            "DicomPort": self.dicom_port,
            "DicomAet": "PACS",
            "RemoteAccessAllowed": False,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
            "DicomModalities": {"foreread": ["FOREREAD", "127.0.0.1", receiver_port]},
            "Plugins": ["/usr/share/orthanc/plugins/libOrthancDicomWeb.so"],
            "DicomWeb": {"Enable": True},
        }
        (folder / "orthanc.json").write_text(json.dumps(settings))

    @contextmanager
    def up(self):
        with running(
            [program("Orthanc"), self.folder / "orthanc.json"],
            f"{self.url}/system",
            self.folder / "orthanc.log",
        ):
            yield self

    def put(self, paths):
        return [
            self.api.post("/instances", content=p.read_bytes()).raise_for_status().json()
            for p in paths
        ]

    def reports(self, study):
        series = self.api.get(f"/studies/{study}/series").json()
        ours = (s for s in series if s["MainDicomTags"].get("Manufacturer") == "foreread")
        return [
            self.api.get(f"/instances/{i}/simplified-tags").json()
            for s in ours
            for i in s["Instances"]
        ]
