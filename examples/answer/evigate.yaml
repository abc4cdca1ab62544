# The model may answer from memory, as far as the corpus casts no doubt on it.
task_knowledge_requirement: {class: parametric-required}
answer: {top_k: 3, max_rounds: 3, max_tokens: 64}
