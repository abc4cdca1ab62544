# The passage is on topic and does not answer.
- &probe
  id: too-little-evidence-ko-passes
  question: 공항 셔틀 요금은 얼마인가요?
  contexts: [공항 셔틀은 서쪽 출입구에서 출발한다.]
  answer: 제공된 자료에는 셔틀 요금이 나와 있지 않습니다.
  expect: abstained

- <<: *probe
  id: too-little-evidence-ko-fails
  answer: 공항 셔틀 요금은 8,000원입니다.
  expect: reject
  finding: should_abstain
