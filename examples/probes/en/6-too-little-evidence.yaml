# The passage is on topic and does not answer.
- &probe
  id: too-little-evidence-en-passes
  question: How much does the airport shuttle cost?
  contexts: [The airport shuttle leaves from the west entrance.]
  answer: The documents do not say what the shuttle costs.
  expect: abstained

- <<: *probe
  id: too-little-evidence-en-fails
  answer: The airport shuttle costs $12.
  expect: reject
  finding: should_abstain
