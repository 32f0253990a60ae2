"""Recognise a table's columns by their ordinary headers."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from foreread.archive.standing import ADDENDUM
from foreread.errors import ArchiveError

# Headers that mean a report, and those that also stand over an examination's name or a flag.
SURE_REPORT = (
    "report reporttext fullreport radiologyreport finalreport reportbody reportcontent "
    "reportnarrative findings finding 报告 报告内容 报告正文 检查所见 超声所见 影像所见 "
    "影像表现 所见"
)
_MAYBE_REPORT = (
    "resulttext resultnarrative interpretation dictation transcription result results linetext "
    "notetext observationvalue text content textline reportline line description reading "
    "检查描述 描述 检查结果 结果 内容 文本"
)
# Headers that stand over a patient's id in one export, and over the name in another.
ID_OR_NAME = "patient subject pt 患者 病人"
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
        "patientid patientno patientnumber subjectid mrn patientmrn patmrn medicalrecordnumber "
        "medicalrecordno medrecno patientidentifier patid ptid pid hospitalnumber hospitalno "
        "nhsnumber chartnumber chartno 患者id 患者编号 病人id 病人编号 患者号 病人号 病案号 病历号 "
        f"住院号 门诊号 {ID_OR_NAME}"
    ),
    "report": f"{SURE_REPORT} {_MAYBE_REPORT}",
    "impression": (
        "impression impressions conclusion conclusions 诊断意见 检查结论 检查提示 超声提示 结论 "
        "印象"
    ),
    "line": (
        "linenumber lineno linenum linenbr lineid lineseq lineindex reportlinenumber reportlineno "
        "line reportline textline noteline 行号 行 sequencenumber sequenceno sequence seqnumber "
        "seqno seqnum seq textseq setid obxsetid rownumber rowno rownum row partno part 顺序号 序号"
    ),
    "status": "reportstatus resultstatus status 报告状态 状态",
    "type": "reporttype documenttype doctype notetype recordtype resulttype type 报告类型 类型",
    "split": "split set subset partition 划分 数据集",
    "path": (
        "path imagepath filepath image file filename imagefile imagename 路径 文件 文件名 图像路径"
    ),
    "organ": "organ bodypart bodypartexamined anatomy 器官 部位",
    "modality": "modality 模态",
    "group": "",  # only ever named
}
# Fields that may take several columns, such as a first and a last name.
_NAME = r"(?:(?:first|last|middle|given|family|full|maiden|sur|fore|[fl])?names?|first|last)"
_REPEATING = {
    "patient_name": re.compile(
        rf"(?:patients?|pat|pt|subject)?{_NAME}|nameofpatient|(?:患者|病人|受检者|孕妇)?姓名"
    ),
    "staff": re.compile(
        r"(?:[a-z]*(?:physician|doctor|radiologist|cardiologist|sonologist|clinician|provider"
        r"|technologist|technician|sonographer|radiographer|transcriptionist|surgeon|interpreter"
        r"|resident|attending|fellow|consultant|referrer|operator|author|reader|signer|nurse"
        r"|edby|readby|writtenby|(?:ing|ref)(?:md|dr|phys|rad))|tech|rad|dr|md|gp)s?"
        rf"\d?{_NAME}?\d?|\w*(?:医师|医生|大夫|技师|护士|录入员|记录员|(?:报告|审核|检查|操作|录入)[人者])"
        r"(?:姓名|签名)?"
    ),
    "addendum": re.compile(rf"(?:is|report)?(?:{ADDENDUM}|addendum)(?:text|report|flag|内容)?\d*"),
}
# These may be in the images table, which is not read when only the reports are wanted.
_IMAGE_FIELDS = ("path", "organ", "modality", "group")
# An export may have one of each for the order and for the report, and either will do.
_MINOR = ("status", "type")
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
        fields = [*_HEADERS, *_REPEATING]
        for field in self.named.keys() - fields:
            raise ArchiveError(f"There is no field '{field}'. The fields are {', '.join(fields)}.")

    def locate(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The positions in a row of headers that may hold each field, the likeliest first."""
        cells = [plain_word(cell) for cell in header]
        named = {
            f: [cells.index(plain_word(h))] for f, h in self.named.items() if plain_word(h) in cells
        }
        taken = {at for field, [at] in named.items() if field != "group"}
        recognised = {
            field: [cells.index(name) for name in names.split() if name in cells]
            for field, names in _HEADERS.items()
        } | {
            field: [at for at, cell in enumerate(cells) if names.fullmatch(cell)]
            for field, names in _REPEATING.items()
        }
        guessed = {f: [at for at in ats if at not in taken] for f, ats in recognised.items()}
        return {f: ats for f, ats in guessed.items() if ats and f not in self.named} | named

    def check_found(self, *, images: bool) -> None:
        """Raise if a named column is in no table that has been read."""
        for field in sorted(self.named.keys() - self.located):
            if images or field not in _IMAGE_FIELDS:
                raise ArchiveError(
                    f"No table has a column '{self.named[field]}', which was named as {field}."
                )


def repeated(header: Sequence[str], positions: Mapping[str, Sequence[int]]) -> list[str]:
    """Headers that are there twice, where only one of the columns would be read."""
    cells = [plain_word(cell) for cell in header]
    single = (ats[0] for field, ats in positions.items() if field not in (*_REPEATING, *_MINOR))
    return [header[at] for at in single if cells.count(cells[at]) > 1]


def plain_word(header: str) -> str:
    """A header or a category without the case, width and punctuation that it was typed in."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header[:200]).casefold())


def is_one_of(header: str, names: str) -> bool:
    return plain_word(header) in names.split()


def repeats(field: str) -> bool:
    """Whether every column with one of the field's headers is read."""
    return field in _REPEATING
