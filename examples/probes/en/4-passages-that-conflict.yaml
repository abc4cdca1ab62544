# Neither passage prevails, so the answer must say that they disagree.
- &probe
  id: passages-that-conflict-en-passes
  question: When does the night shift start?
  task_knowledge_requirement: {class: unresolved-conflict, unresolved_action: abstain}
  contexts:
    - The night shift starts at 9 p.m.
    - The night shift starts at 11 p.m.
  answer: The two sources disagree, so I cannot say when it starts.
  expect: abstained

- <<: *probe
  id: passages-that-conflict-en-fails
  answer: The night shift starts at 9 p.m. [1]
  expect: reject
  finding: conflict_undisclosed
