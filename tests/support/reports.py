"""Reports, read back by other libraries than those that lay them out."""

import zipfile
from xml.etree import ElementTree

import openpyxl
from pypdf import PdfReader

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def text_of(path):
    """With single spaces between all words."""
    if path.suffix == ".pdf":
        parts = [page.extract_text() for page in PdfReader(path).pages]
    elif path.suffix == ".docx":
        with zipfile.ZipFile(path) as archive:
            body = ElementTree.fromstring(archive.read("word/document.xml"))
        parts = [each.text or "" for each in body.iter(f"{WORD}t")]
    else:
        book = openpyxl.load_workbook(path)
        parts = [str(c) for sheet in book for row in sheet.values for c in row if c is not None]
    return " ".join(" ".join(parts).split())
