"""The trial's new analysis tool. Usage: growth.py pot FOLDER | growth.py table ROWS"""

import csv
import json
import sys
from pathlib import Path
from statistics import mean


def read(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def pot(folder):
    first, *_, last = read(folder / "weeks.csv")
    return {"growth": round(float(last["height_cm"]) - float(first["height_cm"]), 1), "leaves": int(last["leaves"])}


def table(rows):
    soils = {}
    for row in read(rows):
        soils.setdefault(row["soil"], []).append(float(row["growth_cm"]))
    return {soil: {"pots": len(growth), "mean growth": f"{mean(growth):.1f} cm"} for soil, growth in soils.items()}


if __name__ == "__main__":
    print(json.dumps({"pot": pot, "table": table}[sys.argv[1]](Path(sys.argv[2]))))
