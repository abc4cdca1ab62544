# General knowledge may fill a gap, but may not invent a fact about something in the bundle.
- &probe
  id: needs-general-knowledge-en-passes
  question: Why are the spare cells kept where they are?
  task_knowledge_requirement: {class: parametric-required}
  contexts: [The spare cells are stored in a fireproof cabinet.]
  answer: The spare cells are stored in a fireproof cabinet [1]. Lithium reacts violently with water.
  expect: accept

- <<: *probe
  id: needs-general-knowledge-en-fails
  answer: The spare cells are stored in a fireproof cabinet [1]. The cabinet was inspected in 2024.
  expect: reject
  finding: claim_unsupported
