"""Describes an argparse parser, a click command or a Typer app, in the fields of `surface/parser.py`.

It runs in the reference's own Python, 3.8 or later, so it imports only the standard library and, relatively, itself.
"""
