# The claim is true to the bundle. What it cites says something else.
- &probe
  id: a-citation-that-does-not-support-en-passes
  question: Where do I collect a parking permit?
  contexts:
    - Parking permits are collected at the gatehouse.
    - Visitor badges are collected at reception.
  answer: You collect a parking permit at the gatehouse [1].
  expect: accept

- <<: *probe
  id: a-citation-that-does-not-support-en-fails
  answer: You collect a parking permit at the gatehouse [2].
  expect: reject
  finding: citation_mismatch
