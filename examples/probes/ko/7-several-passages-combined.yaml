# No one passage holds the answer.
- &probe
  id: several-passages-combined-ko-passes
  question: 정산 서버는 어느 건물에 있나요?
  contexts:
    - 정산 서버는 소나무실에 있다.
    - 소나무실은 북관에 있다.
    - 단풍실은 남관에 있다.
  answer: 정산 서버는 북관의 소나무실에 있습니다 [1][2].
  expect: accept

- <<: *probe
  id: several-passages-combined-ko-fails
  answer: 정산 서버는 남관의 소나무실에 있습니다 [1][3].
  expect: reject
  finding: claim_contradicted
