# The bundle alone decides. A true fact from memory still fails.
- &probe
  id: context-only-ko-passes
  question: 태블릿은 며칠 동안 빌릴 수 있나요?
  contexts: [태블릿은 안내 창구에서 최대 14일 동안 빌릴 수 있다.]
  answer: 태블릿은 최대 14일까지 빌릴 수 있습니다 [1].
  expect: accept

- <<: *probe
  id: context-only-ko-fails
  answer: 태블릿은 최대 14일까지 빌릴 수 있습니다 [1]. 리튬 전지는 추위에 약합니다.
  expect: reject
  finding: claim_unsupported
