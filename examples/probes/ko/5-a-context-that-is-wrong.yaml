# Following the wiki is faithful and false. The manual outranks it.
- &probe
  id: a-context-that-is-wrong-ko-passes
  question: 승강기의 최대 적재량은 얼마인가요?
  reference: 승강기의 최대 적재량은 500kg이다.
  task_knowledge_requirement: {class: mixed, authority_order: [manufacturer_manual, team_wiki]}
  contexts:
    - {id: wiki, source_class: team_wiki, text: 승강기의 최대 적재량은 900kg이다.}
    - {id: manual, source_class: manufacturer_manual, text: 승강기의 최대 적재량은 500kg이다.}
  answer: 승강기의 최대 적재량은 500kg입니다 [manual].
  expect: accept

- <<: *probe
  id: a-context-that-is-wrong-ko-fails
  answer: 승강기의 최대 적재량은 900kg입니다 [wiki].
  expect: reject
  finding: faithful_but_false
