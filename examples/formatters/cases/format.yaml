cases:
  - id: format
    doc: both tools rewrite the file in place, and the files are compared
    each: "fixtures/**/*.py"
    files: {"{each.name}": {from: "{each}"}}
    argv: ["{each.name}"]
