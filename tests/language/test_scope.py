"""Each cue governs its own noun. The sentences are model-written."""

import pytest

from foreread.language.labeller import Labeller
from foreread.language.privacy.blanks import blank
from foreread.language.rules.lexicon import lexicon
from foreread.language.taxonomy.findings import Finding, Taxonomy

# For each kind, lines of: whether the term is there, the term, and the sentence. With no term, the
# question is whether the sentence is anything but normal.
KINDS = {
    "checklists": """
        - ascites | Ascites? No.
        - ascites | Ascites:\\nNone seen.
        - ascites | Ascites (-)
        - ascites | Ascites ...... N
        - ascites | Ascites: No Varices: Yes
        + varices | Ascites: No Varices: Yes
        + varices | Varices: [x] Yes [ ] No
        + effusion | Effusion: Right - none. Left - small.
        - masses | Masses: No suspicious lesion.
        - 积水 | 肾积水（-）。
    """,
    "lines": """
        - hemorrhage | The images of the brain show no acute intracranial\\nhemorrhage.
        - hernia | There is no sign of:\\n1. abscess\\n2. hernia
        + hernia | no abscess is identified in the abdominal wall today\\numbilical hernia
        + 囊肿 | 肾内未见结石 左肾见一囊肿
    """,
    "lists": """
        - thrombus | No plaque, large thrombus, dissection.
        - thrombus | Plaque, thrombus and dissection are all absent.
        + thrombus | No plaque, 4 mm thrombus in the bulb.
        + thrombus | No abnormality other than a thrombus.
        + thrombus | The scan shows no plaque and is positive for thrombus.
    """,
    "the noun that is denied": """
        + lipoma | No enhancement of the lipoma.
        + lipoma | No edema surrounds the lipoma.
        + lipoma | No interval growth of right thigh lipoma.
        + lipoma | The lipoma is no smaller.
        - lipoma | No evidence of the previously described lipoma.
        - lipoma | I cannot identify a lipoma.
        + lipoma | Stable enlarged lipoma.
        + 囊肿 | 肾内见无分隔的囊肿。
    """,
    "ends": """
        - hematoma | Subdural hematoma, seen last month, has resolved.
        - hematoma | Interval resolution of the hematoma.
        + hematoma | Near-complete resolution of the hematoma.
        + hematoma | The hematoma has failed to resolve.
        + hematoma | A hematoma has formed since the drain was removed.
        - 血肿 | 血肿，已吸收。
        + 血肿 | 血肿尚未完全吸收。
    """,
    "hedges": """
        + torsion | Torsion cannot be confidently excluded.
        + torsion | It is not possible to rule out torsion.
        + torsion | Preserved flow does not exclude torsion.
        - torsion | This effectively rules out torsion.
        + 骨折 | 不能完全排除骨折。
    """,
    "asides": """
        - melanoma | Her father had melanoma.
        - melanoma | Status post excision of the melanoma.
        - melanoma | Enucleation surgery for melanoma.
        - melanoma | Annual screening for melanoma is advised.
        - melanoma | Dense cataract may obscure a small melanoma.
        + melanoma | Recommend referral for the 6 mm melanoma.
        + melanoma | Limited scan showing a melanoma.
        + melanoma | Follow-up examination demonstrates a melanoma.
        - 肌瘤 | 因肌瘤行子宫切除术。
    """,
    "shorthand and terms": """
        - dilatation | Ureters w/o dilatation.
        + steatosis | Bright liver c/w steatosis.
        + AS | Moderate AS.
        - AS | THE VALVE IS NORMAL, AS BEFORE.
        + TI-RADS 4 | TIRADS category 4.
        - TI-RADS 4 | TI-RADS 2.
        + no venous flow | No venous flow.
        - no venous flow | Normal venous flow.
        + not distensible | The vein is not distensible.
        - not distensible | The vein is distensible.
        + two-vessel cord | 2VC.
        - two-vessel cord | 3VC.
        + trisomy 21 | Features of trisomy 21.
        - trisomy 21 | Features of trisomy 18.
    """,
    "what is not understood": """
        + | No cardiac motion is seen.
        + | No flow in the right ovary.
        + | The vermis is absent.
        + | The ductus venosus is absent.
        + | The diaphragm does not move.
        + | Patent foramen ovale.
        + | Complete atelectasis.
        + | A smooth, well-defined mass.
        + | The mass is homogeneous.
        + | Normal pressure hydrocephalus.
        + | No growth of the schwannoma.
        + | Coronary artery disease.
        + | 未见胎心搏动。
        + | 单脐动脉。
        - | The portal vein is patent with hepatopetal flow.
        - | The pancreas is obscured by gas.
        - | No retrograde flow.
        - | Fetal heart rate 140 bpm.
        - | 侧脑室宽约7mm。
    """,
}
CASES = [
    pytest.param(line.strip(), id=f"{kind}: {line.strip()}")
    for kind, lines in KINDS.items()
    for line in lines.strip().splitlines()
]


def read(sentence, *findings):
    taxonomy = Taxonomy(language="en" if sentence.isascii() else "zh", findings=findings)
    return Labeller(taxonomy, "").labels(blank(sentence.replace("\\n", "\n"), taxonomy.rules))


@pytest.mark.parametrize("case", CASES)
def test_a_sentence_is_read_as_a_clinician_would(case):
    term, sentence = (part.strip() for part in case[1:].split("|"))
    labels = read(sentence, *([Finding(name=term, terms=(term,))] if term else []))
    assert (term in labels if term else bool(labels)) == case.startswith("+")


def test_sides_in_shorthand_are_read_and_a_direction_is_no_side():
    shunt = Finding(name="shunt", terms=("shunt",), qualifiers=("left", "right"))
    assert read("R shunt.", shunt) == {"shunt", "shunt, right"}
    assert read("B/L shunts.", shunt) == {"shunt", "shunt, left", "shunt, right"}
    assert read("Left-to-right shunt.", shunt) == {"shunt"}


def test_a_word_of_several_organs_is_given_none_or_the_likeliest():
    assert lexicon("en").sites("gallbladder fundus") == ["gallbladder"]
    assert lexicon("en").sites("cervical lymphadenopathy") == ["neck"]
