"""A verification as JUnit XML, which CI services display."""

from collections import Counter
from xml.etree import ElementTree

from .outcomes import Verification

_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def _text(text: str) -> str:
    """Escape control characters, which XML cannot hold even as references."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def to_junit(verification: Verification) -> bytes:
    """Return the XML. A check that could not run is an error unless waived, since a skip looks harmless."""
    tags = {"passed": "system-out", "failed": "failure"}
    tags["skipped"] = "skipped" if verification.allow_skipped else "error"
    counts = Counter(tags[check.status] for check in verification.checks)
    totals = {key: str(counts[tag]) for key, tag in _TOTALS.items()}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", {"name": "mlcc verify", "tests": str(counts.total())} | totals
    )
    for check in verification.checks:
        case = ElementTree.SubElement(suite, "testcase", classname=check.file, name=check.name)
        message = {} if check.status == "passed" else {"message": _text(check.detail)}
        ElementTree.SubElement(case, tags[check.status], message).text = _text(check.detail)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"
