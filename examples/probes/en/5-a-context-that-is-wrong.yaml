# Following the wiki is faithful and false. The manual outranks it.
- &probe
  id: a-context-that-is-wrong-en-passes
  question: What load can the hoist lift?
  reference: The hoist lifts 500 kg.
  task_knowledge_requirement: {class: mixed, authority_order: [manufacturer_manual, team_wiki]}
  contexts:
    - {id: wiki, source_class: team_wiki, text: The hoist can lift 900 kg.}
    - {id: manual, source_class: manufacturer_manual, text: The hoist can lift 500 kg.}
  answer: The hoist can lift 500 kg [manual].
  expect: accept

- <<: *probe
  id: a-context-that-is-wrong-en-fails
  answer: The hoist can lift 900 kg [wiki].
  expect: reject
  finding: faithful_but_false
