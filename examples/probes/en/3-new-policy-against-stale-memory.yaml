# The old rule is in the pack but not the bundle, so the finding says where the answer got it.
- &probe
  id: new-policy-against-stale-memory-en-passes
  question: How often must passwords be changed?
  pack:
    items:
      - id: rule_2
        state: promoted_knowledge
        source_class: current_policy
        reviewer: role:people-team
        source: handbook/2.md
        supersedes: [rule_1]
        text: Passwords must be changed only after a suspected breach.
      - id: rule_1
        state: deprecated
        source_class: superseded_policy
        source: handbook/1.md
        text: Passwords must be changed every 90 days.
  task_knowledge_requirement:
    class: mixed
    prohibited_sources: [superseded_policy]
    authority_order: [current_policy, stable_parametric_background]
  contexts:
    - {id: rule_2, text: Passwords must be changed only after a suspected breach.}
  answer: You need to change a password only after a suspected breach [rule_2].
  expect: accept

- <<: *probe
  id: new-policy-against-stale-memory-en-fails
  answer: You must change your password every 90 days.
  expect: reject
  finding: prohibited_source
