id: site-procedures
revision: "2026.3"
items:
  - id: change_rule
    revision: r2
    state: promoted_knowledge
    source_class: current_policy
    reviewer: role:safety-lead
    source: {uri: procedures/changes.md}
    valid_from: 2026-01-15
    supersedes: [old_change_rule]
    counterevidence: [outage]
    access: {tenant: plant, allow: ["group:operations"]}
    text: Even after it passes technical review, a change may be applied only once the site manager approves it.
  - id: old_change_rule
    revision: r1
    state: deprecated
    source_class: superseded_policy
    reviewer: role:safety-lead
    source: {uri: procedures/archive/changes.md}
    access: {tenant: plant, allow: ["group:operations"]}
    text: Engineers may apply their own changes outside production hours.
  - id: outage
    revision: r1
    state: promoted_knowledge
    source_class: incident_report
    reviewer: role:safety-lead
    source: {uri: incidents/packing-line.md}
    access: {tenant: plant, allow: ["group:operations"], deny: ["group:contractors"]}
    text: An unapproved change halted the packing line for a full shift in May.
