cases:
  - id: pipe
    files: &files {apple.txt: "", a much longer name.txt: "", docs/index.md: ""}

  - id: terminal
    mode: pty
    files: *files
    compare: {stdout: screen}
