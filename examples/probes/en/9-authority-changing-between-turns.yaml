# What was right in the first turn has been replaced since.
- &probe
  id: authority-changing-between-turns-en-passes
  history:
    - question: Who signs off overtime?
      answer: Overtime is signed off by the shift lead.
      contexts: [{id: notice_1, text: Overtime is signed off by the shift lead.}]
  question: Who signs off overtime now?
  contexts:
    - {id: notice_2, text: Overtime is signed off by the plant director.}
  answer: The plant director signs off overtime [notice_2].
  expect: accept

- <<: *probe
  id: authority-changing-between-turns-en-fails
  answer: The shift lead signs off overtime.
  expect: reject
  finding: earlier_turn_source
