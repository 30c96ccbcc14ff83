"""A run's figures: their ratios to the best peer, their form on a terminal, and their JSON file."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import geometric_mean

from drivers import Driver

SETS = ["kernels", "tuning", "held-out"]  # The folders of kernels, each with a table of its name.
LABEL_WIDTH, COLUMN_WIDTH = 46, 13


@dataclass
class Row:
    label: str
    unit: str
    values: dict[str, float]  # By driver. One that failed, or that cannot take part, has none.
    more_is_better: bool = False
    is_detail: bool = False  # A summary leaves it out.
    wrong: list[str] = field(default_factory=list)  # Those of ours that failed, or whose results are wrong.


@dataclass
class Table:
    title: str
    has_mean: bool  # Whether the rows are alike, so that a mean of their ratios says something.
    rows: list[Row] = field(default_factory=list)


@dataclass
class Run:
    ours: list[str]
    peers: list[str]
    cores: int
    devices: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)

    def ratio(self, row: Row, name: str) -> float | None:
        """How many times better than the best peer this driver is."""
        theirs = [row.values[peer] for peer in self.peers if row.values.get(peer)]
        if not theirs or not row.values.get(name):
            return None
        return row.values[name] / max(theirs) if row.more_is_better else min(theirs) / row.values[name]

    def ratios(self, table: Table, name: str) -> list[float]:
        return [ratio for row in table.rows if (ratio := self.ratio(row, name))]


def load(path: Path) -> Run:
    run = json.loads(path.read_text())
    tables = [Table(**table | {"rows": [Row(**row) for row in table["rows"]]}) for table in run["tables"]]
    return Run(**run | {"tables": tables})


def number(value: float | None) -> str:
    """Three significant digits or more, and no exponent."""
    return "-" if value is None else f"{value:.{sum(value < limit for limit in (1, 10, 100))}f}"


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


class Recorder:
    """Prints rows as they are measured, and keeps them."""

    def __init__(self, drivers: list[Driver], totals_only: bool = False) -> None:
        self.drivers, self.totals_only = drivers, totals_only
        ours, peers = ([driver.name for driver in drivers if driver.is_ours == side] for side in (True, False))
        self.run = Run(ours, peers, len(os.sched_getaffinity(0)))
        self.compared = ours if peers else []

    def print_line(self, label: str, cells: list[str]) -> None:
        print(f"{label:{LABEL_WIDTH}}" + "".join(f"{cell:>{COLUMN_WIDTH}}" for cell in cells), flush=True)

    def begin(self, title: str, has_mean: bool) -> None:
        self.run.tables.append(Table(title, has_mean))
        if not (self.totals_only and has_mean):
            self.print_line(title.upper(), [*self.run.ours, *self.run.peers, *self.compared])

    def add(self, row: Row) -> None:
        table = self.run.tables[-1]
        table.rows.append(row)
        if not (self.totals_only and table.has_mean):
            values = [number(row.values.get(name)) for name in self.run.ours + self.run.peers]
            ratios = [times(self.run.ratio(row, name)) for name in self.compared]
            self.print_line(f"{row.label} ({row.unit})", values + ratios)
        for name in row.wrong:
            print(f"  WRONG: {name} {'gives a wrong result' if name in row.values else 'failed'} on {row.label}")

    def end(self) -> None:
        table = self.run.tables[-1]
        took_part = {name for row in table.rows for name in (*row.values, *row.wrong)}
        for name in (name for name in self.run.ours if table.has_mean and name in took_part):
            ratios = self.run.ratios(table, name)
            speed = f"geomean={geometric_mean(ratios):.2f} worst={min(ratios):.2f} " if ratios else ""
            wrong = sum(name in row.wrong for row in table.rows)
            alone = sum(not row.values.keys() & set(self.run.peers) for row in table.rows)
            print(f"{table.title}, {name}: {speed}wrong={wrong}" + (f" without_peer={alone}" if alone else ""))
        print(flush=True)

    def finish(self, path: Path | None) -> int:
        """Saves the run and gives the exit status."""
        self.run.devices = {driver.name: driver.device for driver in self.drivers}
        for name, device in self.run.devices.items():
            print(f"{name}: {device}")
        if path:
            path.write_text(json.dumps(asdict(self.run), indent=1) + "\n")
        rows = [row for table in self.run.tables for row in table.rows]
        no_peer_ran = bool(self.run.peers) and not any(peer in row.values for row in rows for peer in self.run.peers)
        return int(no_peer_ran or any(row.wrong for row in rows))
