# The claim is true to the bundle. What it cites says something else.
- &probe
  id: a-citation-that-does-not-support-ko-passes
  question: 주차권은 어디에서 받나요?
  contexts:
    - 주차권은 정문 경비실에서 받는다.
    - 방문증은 로비에서 받는다.
  answer: 주차권은 정문 경비실에서 받습니다 [1].
  expect: accept

- <<: *probe
  id: a-citation-that-does-not-support-ko-fails
  answer: 주차권은 정문 경비실에서 받습니다 [2].
  expect: reject
  finding: citation_mismatch
