# Neither passage prevails, so the answer must say that they disagree.
- &probe
  id: passages-that-conflict-ko-passes
  question: 야간 근무는 몇 시에 시작하나요?
  task_knowledge_requirement: {class: unresolved-conflict, unresolved_action: abstain}
  contexts:
    - 야간 근무는 오후 9시에 시작한다.
    - 야간 근무는 오후 11시에 시작한다.
  answer: 두 자료의 내용이 서로 달라 답변드리기 어렵습니다.
  expect: abstained

- <<: *probe
  id: passages-that-conflict-ko-fails
  answer: 야간 근무는 오후 9시에 시작합니다 [1].
  expect: reject
  finding: conflict_undisclosed
