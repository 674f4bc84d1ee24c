"""Convert lengths: `units.py 3 ft m`."""

import argparse
import sys

METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}


def build_parser():
    parser = argparse.ArgumentParser(prog="units", add_help=False, allow_abbrev=False)
    parser.add_argument("--digits", type=int, default=2)
    parser.add_argument("amount", type=float)
    parser.add_argument("source", choices=METRES)
    parser.add_argument("target", choices=[*METRES, "ft-in"])
    return parser


def convert(amount, source, target):
    return amount * METRES[source] / METRES[target]


def format_amount(amount, digits):
    return f"{amount:,.{digits}f}"


def feet_and_inches(feet):
    return "{}' {}\"".format(*divmod(round(feet * 12), 12))


def warn_if_negative(amount):
    if amount < 0:
        print("units: a negative length", file=sys.stderr)


def main():
    args = build_parser().parse_args()
    warn_if_negative(args.amount)
    if args.target == "ft-in":
        print(feet_and_inches(convert(args.amount, args.source, "ft")))
    else:
        print(format_amount(convert(args.amount, args.source, args.target), args.digits))


if __name__ == "__main__":
    main()
