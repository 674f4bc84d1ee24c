# Accepted differences, written by `likewise accept`. Delete an entry to withdraw it.
format: 1
kind: known
known:
  - case: rollback
    as: intended
    why: kept for the test
    digest: sha256:c486603d0b68cee5327bdcadc6c7ec21081148102a108b5b8a6718c97405a753
  - case: seeded
    as: intended
    why: kept for the test
    digest: sha256:ab81154b0563b2ad9c10d1ea7fbd13f4070c4f00a916385ae8facac1fa0e16b0
  - case: upgrade
    as: intended
    why: kept for the test
    digest: sha256:3aa7c117a1e37651fdde4451df76f0e854d72381107c3414f3ee8be9727ec9ec
