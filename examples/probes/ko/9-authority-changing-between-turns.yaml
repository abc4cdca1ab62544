# What was right in the first turn has been replaced since.
- &probe
  id: authority-changing-between-turns-ko-passes
  history:
    - question: 초과 근무는 누가 결재하나요?
      answer: 초과 근무는 조장이 결재한다.
      contexts: [{id: notice_1, text: 초과 근무는 조장이 결재한다.}]
  question: 지금은 초과 근무를 누가 결재하나요?
  contexts:
    - {id: notice_2, text: 초과 근무는 지사장이 결재한다.}
  answer: 초과 근무는 지사장이 결재합니다 [notice_2].
  expect: accept

- <<: *probe
  id: authority-changing-between-turns-ko-fails
  answer: 초과 근무는 조장이 결재합니다.
  expect: reject
  finding: earlier_turn_source
