"""What a section is handed."""

from dataclasses import dataclass
from pathlib import Path

from harness.peers import Peers
from harness.report import Report


@dataclass(frozen=True)
class Bench:
    report: Report
    peers: Peers
    only: list[str]
    baseline: Path | None = None
    """The folder that holds another build of the package."""

    def chosen(self, names) -> list[str]:
        """Those of the named UCR sets or parts that the command line did not leave out."""
        return [name for name in names if not self.only or name in self.only]
