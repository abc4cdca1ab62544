# No one passage holds the answer.
- &probe
  id: several-passages-combined-en-passes
  question: Which building holds the billing servers?
  contexts:
    - The billing servers are in the Cedar room.
    - The Cedar room is in the north building.
    - The Maple room is in the south building.
  answer: The billing servers are in the Cedar room, which is in the north building [1][2].
  expect: accept

- <<: *probe
  id: several-passages-combined-en-fails
  answer: The billing servers are in the Cedar room, which is in the south building [1][3].
  expect: reject
  finding: claim_contradicted
