# Accepted differences, written by `likewise accept`. Delete an entry to withdraw it.
format: 1
kind: known
known:
  - case: repl.bare-slash
    as: intended
    why: "a bare / crashes the reference; the port says what is missing and goes on"
    digest: sha256:5bf3b64342dc90ba77cb324ccafb6cc68ef0b06b3218367a0c08913aefbfe777
