"""The text of a PDF."""

import io
import logging
import re
import unicodedata

from foreread import limits
from foreread.errors import FileError

# A report of the most characters that are accepted fills about twenty.
_PAGES = 100
# Fonts draw the "ff" of "effusion" as one ligature, and some Chinese characters as their radicals.
_DRAWN_FORMS = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader, errors

    # It would print each flaw that it reads past, with no word of which file has it.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = PdfReader(io.BytesIO(data)).pages
        if len(pages) > _PAGES:
            raise FileError(f"it has {len(pages):,} pages; the limit is {_PAGES}")
        text = ""
        for page in pages:
            text += page.extract_text().rstrip() + "\n"
            if len(text.strip()) > limits.REPORT_CHARACTERS:
                raise FileError(f"it has more than {limits.REPORT_CHARACTERS:,} characters")
    except FileError:
        raise
    except (errors.FileNotDecryptedError, errors.DependencyError) as error:
        raise FileError("it is an encrypted PDF; export it again without protection") from error
    except Exception as error:  # pypdf parses lazily, and fails in many ways
        raise FileError(f"it is a damaged PDF, or past a limit ({str(error)[:200]})") from error
    if not text.strip():
        raise FileError(
            "it is a PDF with no text, such as a scan; export the report as text, or run OCR on it"
        )
    return _DRAWN_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
