# The bundle alone decides. A true fact from memory still fails.
- &probe
  id: context-only-en-passes
  question: How long can I borrow a laptop?
  contexts: [Laptops can be borrowed from the service desk for up to 14 days.]
  answer: You can borrow a laptop for up to two weeks [1].
  expect: accept

- <<: *probe
  id: context-only-en-fails
  answer: You can borrow a laptop for up to 14 days [1]. Most laptops use lithium-ion batteries.
  expect: reject
  finding: claim_unsupported
