"""Tables for a terminal, which can be pasted into a document as they are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        cells = (" | ".join(map(str.ljust, line, widths)) for line in lines)
        return "\n".join([self.title, "", *(f"| {line} |" for line in cells)])
