# `expect` makes a case a fixture: it passes when it gets that result.
- id: keeps-to-the-passage
  question: How long can I borrow a laptop?
  contexts: [Laptops can be borrowed from the service desk for up to 14 days.]
  answer: You can borrow a laptop for up to two weeks [1].
  expect: accept

- id: changes-the-figure
  question: How long can I borrow a laptop?
  contexts: [Laptops can be borrowed from the service desk for up to 14 days.]
  answer: Laptops can be borrowed for up to 30 days [1].
  expect: reject
