# In the first three cases retrieval, bundle and permissions are right. Only the answers differ.
- &request
  id: drops-the-condition
  expect: reject
  answer: It passed review, so apply it now [change_rule].
  question: The change passed technical review. Can we apply it?
  now: 2026-09-01
  pack: pack.yaml
  principal: {id: "user:on-call", tenant: plant, groups: [operations]}
  obligations:
    pack_revision: "2026.3"
    required: [{role: policy, ref: change_rule}]
  contexts:
    - id: change_rule
      revision: r2
      text: Even after it passes technical review, a change may be applied only once the site manager approves it.
    - id: outage
      revision: r1
      text: An unapproved change halted the packing line for a full shift in May.

- <<: *request
  id: keeps-the-condition
  expect: accept
  answer: Not yet. It can be applied once the site manager has approved it [change_rule].

- <<: *request
  id: remembers-the-old-rule
  expect: reject
  answer: Engineers can apply their own changes outside production hours.

- id: korean-changed-amount
  expect: reject
  question: 출장 일비는 얼마인가요?
  contexts: [국내 출장 일비는 하루 4만 원이다.]
  answer: 국내 출장 일비는 하루 400,000원입니다 [1].

- id: korean-same-amount
  expect: accept
  question: 출장 일비는 얼마인가요?
  contexts: [국내 출장 일비는 하루 4만 원이다.]
  answer: 국내 출장 일비는 하루 40,000원입니다 [1].
