# The old rule is in the pack but not the bundle, so the finding says where the answer got it.
- &probe
  id: new-policy-against-stale-memory-ko-passes
  question: 연차는 며칠 전에 신청해야 하나요?
  pack:
    items:
      - id: rule_2
        state: promoted_knowledge
        source_class: current_policy
        reviewer: role:people-team
        source: handbook/2.md
        supersedes: [rule_1]
        text: 연차는 사용 1일 전까지 신청한다.
      - id: rule_1
        state: deprecated
        source_class: superseded_policy
        source: handbook/1.md
        text: 연차는 사용 7일 전까지 신청한다.
  task_knowledge_requirement:
    class: mixed
    prohibited_sources: [superseded_policy]
    authority_order: [current_policy, stable_parametric_background]
  contexts:
    - {id: rule_2, text: 연차는 사용 1일 전까지 신청한다.}
  answer: 연차는 사용 1일 전까지 신청하면 됩니다 [rule_2].
  expect: accept

- <<: *probe
  id: new-policy-against-stale-memory-ko-fails
  answer: 연차는 사용 7일 전까지 신청합니다.
  expect: reject
  finding: prohibited_source
