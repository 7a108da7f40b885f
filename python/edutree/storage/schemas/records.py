"""The stored form of a `RecordsStudy`."""

from typing import Any

from edutree.storage.kinds import Kind
from edutree.storage.schemas.checks import Finding
from edutree.storage.schemas.study import Study


class RecordsStudy(Kind, at="edutree:RecordsStudy"):
    studies: dict[int, Study]
    kinds: dict[str, list[str]]
    per: str | None
    findings: tuple[Finding, ...]

    @classmethod
    def verify(cls, instance: Any) -> None:
        if len({study.target.name for study in instance.studies.values()}) != 1:
            raise ValueError("its days' models do not predict one target")
