# Evigate's configuration. Every key is optional; `evigate schema config` lists them all.
# Paths count from this file's folder. What is set here wins over what a case says.

judge:
  # balanced; lenient holds false rejects to 5%; strict holds false accepts to 5%.
  profile: balanced
  # A language model for the claims that the built-in judge is unsure of:
  # llm: {url: "http://127.0.0.1:8000/v1", model: my-model, token_env: JUDGE_TOKEN}
  # llm_claims: doubtful

# Which sources may decide an answer. Left out, each case says, and the default is the passages alone.
# task_knowledge_requirement: {class: context-only, require_citations: true}

# Reviewed knowledge that every passage must come from.
# pack: pack.yaml

# A case is unverified, not passed, if one of these gates has nothing to check.
# require_gates: [pack, authorization]

# Past this, a case is unverified.
# deadline_ms: 5000

# Keep a signed receipt of each case.
# receipts: receipts/
# keep_receipts_days: 365

# The limits of `evigate compare`.
# compare: {alpha: 0.05, max_lost: 0}
