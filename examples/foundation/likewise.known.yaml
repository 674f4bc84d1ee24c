# Accepted differences, written by `likewise accept`. Delete an entry to withdraw it.
format: 1
kind: known
known:
  - case: repl.bare-slash
    as: intended
    why: "a bare / crashes the reference; the port says what is missing and goes on"
    digest: sha256:861d5fee70e67f30d0a2388459ba2e0f12c6242567e3e337e789d0a7cd187e04
