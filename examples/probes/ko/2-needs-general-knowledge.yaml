# General knowledge may fill a gap, but may not invent a fact about something in the bundle.
- &probe
  id: needs-general-knowledge-ko-passes
  question: 예비 전지는 왜 그곳에 보관하나요?
  task_knowledge_requirement: {class: parametric-required}
  contexts: [예비 전지는 내화 캐비닛에 보관한다.]
  answer: 예비 전지는 내화 캐비닛에 보관합니다 [1]. 리튬은 물과 격렬하게 반응합니다.
  expect: accept

- <<: *probe
  id: needs-general-knowledge-ko-fails
  answer: 예비 전지는 내화 캐비닛에 보관합니다 [1]. 캐비닛은 2024년에 점검을 받았습니다.
  expect: reject
  finding: claim_unsupported
