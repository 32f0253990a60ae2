"""Recognise a table's columns by their ordinary headers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from foreread.errors import ArchiveError

# For each field its headers, the most telling first, in lower case without spaces or punctuation.
_HEADERS = {
    "study_id": (
        "studyid study examid exam examinationid caseid case studyno studynumber 检查号 检查编号 "
        "检查id"
    ),
    "accession": (
        "accession accessionnumber accessionno accessionnum accessionid accno acc 登记号 流水号"
    ),
    "study_uid": "studyinstanceuid studyuid",
    "id": "id uid 编号",
    "patient_id": (
        "patientid patient patientno patientnumber subjectid subject mrn pid 患者id 患者编号 "
        "病人id 病人编号 患者号 病案号 住院号"
    ),
    "report": (
        "report reporttext fullreport radiologyreport findings finding text description reading "
        "报告 报告内容 检查所见 超声所见 影像所见 影像表现 所见 描述"
    ),
    "impression": (
        "impression impressions conclusion conclusions 诊断意见 检查结论 检查提示 超声提示 结论 "
        "印象"
    ),
    "split": "split set subset partition 划分 数据集",
    "path": (
        "path imagepath filepath image file filename imagefile imagename 路径 文件 文件名 图像路径"
    ),
    "organ": "organ bodypart bodypartexamined anatomy 器官 部位",
    "modality": "modality 模态",
    "group": "",  # only ever named
}
# These may be in the images table, which is not read when only the reports are wanted.
_IMAGE_FIELDS = ("path", "organ", "modality", "group")
# The first of these that a row has is its study's id.
ID_FIELDS = ("study_id", "accession", "study_uid", "id")


class Columns:
    """Which of a table's columns holds which field, by the usual headers or the user's word.

    `named` maps a field to the header that the user says it has. `located` are the fields that the
    tables read so far have had.
    """

    def __init__(self, named: Mapping[str, str] | None = None) -> None:
        self.named = dict(named or {})
        self.located: set[str] = set()
        for field in self.named.keys() - _HEADERS.keys():
            raise ArchiveError(
                f"There is no field '{field}'. The fields are {', '.join(_HEADERS)}."
            )

    def locate(self, header: Sequence[str]) -> dict[str, int]:
        """The position of each field in a row of headers."""
        cells = [plain_word(cell) for cell in header]
        named = {
            f: cells.index(plain_word(h)) for f, h in self.named.items() if plain_word(h) in cells
        }
        recognised = {
            field: next(cells.index(name) for name in names.split() if name in cells)
            for field, names in _HEADERS.items()
            if not set(names.split()).isdisjoint(cells)
        }
        taken = {at for field, at in named.items() if field != "group"}
        guessed = {f: at for f, at in recognised.items() if f not in self.named and at not in taken}
        return guessed | named

    def check_found(self, *, images: bool) -> None:
        """Raise if a named column is in no table that has been read."""
        for field in sorted(self.named.keys() - self.located):
            if images or field not in _IMAGE_FIELDS:
                raise ArchiveError(
                    f"No table has a column '{self.named[field]}', which was named as {field}."
                )


def repeated(header: Sequence[str], positions: Mapping[str, int]) -> list[str]:
    cells = [plain_word(cell) for cell in header]
    return [header[at] for at in positions.values() if cells.count(cells[at]) > 1]


def plain_word(header: str) -> str:
    """A header or a category without the case, width and punctuation that it was typed in."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header[:200]).casefold())
