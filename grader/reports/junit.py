"""JUnit XML as GitLab reads it: a suite for each submission, a case for each check."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from grader.files import replacing
from grader.results import CheckResult, ItemResult, SubmissionResult
from grader.text import marks, printable


def write_junit(results: Iterable[SubmissionResult], path: Path) -> None:
    with replacing(path) as file:
        file.write(b'<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n')
        for result in results:
            file.write(f"{printable(tostring(_suite(result), 'unicode'))}\n".encode())
        file.write(b"</testsuites>\n")


def _suite(result: SubmissionResult) -> Element:
    suite = Element("testsuite", name=result.id)
    suite.extend(case for item in result.items for case in _cases(result, item))
    if result.message:
        case = SubElement(suite, "testcase", classname=result.id, name=f"{result.id} is marked")
        SubElement(case, "error", type=result.status, message=result.message).text = result.message
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("errors", str(len(suite.findall("*/error"))))
    if result.notes:
        SubElement(suite, "system-out").text = "\n".join(result.notes)
    return suite


def _cases(result: SubmissionResult, item: ItemResult) -> Iterator[Element]:
    remarks = "\n".join(filter(None, [*item.notes, item.output]))
    for check in item.checks:
        # GitLab drops a case whose name it has seen, so names hold the learner and the item.
        name = f"{item.id} · {check.id}"
        case = Element("testcase", classname=f"{result.id}.{item.id}", name=name)
        if check.file:
            case.set("file", check.file)
        if not check.passed:
            headline = check.message.partition("\n")[0]
            SubElement(case, "failure", message=headline).text = _failure_text(check)
            if remarks:
                SubElement(case, "system-out").text, remarks = remarks, ""
        yield case


def _failure_text(check: CheckResult) -> str:
    """GitLab shows neither attributes nor properties, so the points go in the text."""
    return f"{check.title} (0/{marks(check.max_score)} points)\n{check.message}"
