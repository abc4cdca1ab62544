"""Generated access policies, and two other ways to decide them: a naive model, and Cedar."""

import json
import random

import cedarpy

ACTIONS = ["read", "cite", "open_source", "share"]
GROUPS = [f"g{i}" for i in range(7)]
USERS = [f"user:{i}" for i in range(5)]
TASKS = ["audit", "support"]
PAST, NOW, FUTURE = "2026-01-01", "2026-06-01", "2027-01-01"


def make_world(rng: random.Random, items: int = 25, principals: int = 10) -> dict:
    def some(options, most):
        return rng.sample(options, rng.randint(0, min(most, len(options))))

    def sometimes(chance, **fields):
        return {name: value for name, value in fields.items() if rng.random() < chance}

    ids, subjects = [f"d{i}" for i in range(items)], [*USERS, *(f"group:{group}" for group in GROUPS)]

    def labels():
        return {
            "tenant": "a" if rng.random() < 0.93 else "b",
            "allow": some(subjects, 6) + ["*"] * (rng.random() < 0.4),
            **sometimes(0.25, deny=some([*subjects, "agent:0"], 2)),
            **sometimes(0.1, actions=some(ACTIONS, 3), tasks=some(TASKS, 2)),
            **sometimes(0.1, expires=rng.choice([PAST, NOW, FUTURE]), min_policy_revision=rng.randint(1, 4)),
        }

    def item(i):
        return {
            "id": ids[i],
            "text": "t",
            "state": "promoted_knowledge",
            **sometimes(0.95, access=labels()),
            **sometimes(0.4, derived_from=some(ids[:i], 2)),
            **sometimes(0.2, declassified={"reviewer": "r", "expires": rng.choice([NOW, FUTURE])}),
        }

    def principal():
        grant = {"agent": f"agent:{rng.randrange(2)}", "task": rng.choice(TASKS), "actions": some(ACTIONS, 4)}
        grant |= {
            "resources": rng.choice([["*"], some(ids, items)]),
            **sometimes(0.3, expires=rng.choice([NOW, FUTURE])),
        }
        return {
            "id": rng.choice(USERS),
            "tenant": "a" if rng.random() < 0.93 else "b",
            "groups": some(GROUPS, 3),
            "task": rng.choice(TASKS),
            **sometimes(0.2, grant=grant),
            **sometimes(0.1, expires=rng.choice([NOW, FUTURE])),
        }

    return {
        "now": NOW,
        "actions": ACTIONS,
        "access_policy": {
            "revision": 3,
            "member_of": {group: some(GROUPS[i + 1 :], 2) for i, group in enumerate(GROUPS)},
            "revoked_subjects": some([*subjects, "agent:1"], 2),
            "revoked_resources": some(ids, 1),
        },
        "pack": {"items": [item(i) for i in range(items)]},
        "principals": [principal() for _ in range(principals)],
    }


def requests_of(world):
    return [
        (who, action, item)
        for who in world["principals"]
        for action in world["actions"]
        for item in world["pack"]["items"]
    ]


def is_current(holder):
    return holder.get("expires", FUTURE) > NOW


def parents_of(item):
    return [] if "declassified" in item and is_current(item["declassified"]) else item.get("derived_from", [])


def naive_decisions(world: dict) -> str:
    policy, by_id = world["access_policy"], {item["id"]: item for item in world["pack"]["items"]}
    revoked = policy["revoked_subjects"]

    def groups_from(group, skipped):
        if f"group:{group}" in skipped:
            return set()
        return {f"group:{group}"}.union(*(groups_from(outer, skipped) for outer in policy["member_of"][group]))

    def names(who, skipped):
        return {"*", who["id"]}.union(*(groups_from(group, skipped) for group in who["groups"]))

    def item_allows(who, action, item):
        labels = item.get("access")
        return (
            labels is not None
            and item["id"] not in policy["revoked_resources"]
            and labels["tenant"] == who["tenant"]
            and is_current(labels)
            and labels.get("min_policy_revision", 0) <= policy["revision"]
            and action in labels.get("actions", ACTIONS)
            and who["task"] in labels.get("tasks", TASKS)
            and not names(who, revoked).isdisjoint(labels["allow"])
            and (names(who, []) | {who.get("grant", {}).get("agent")}).isdisjoint(labels.get("deny", []))
            and all(item_allows(who, action, by_id[parent]) for parent in parents_of(item))
        )

    def allows(who, action, item):
        grant = who.get("grant")
        if grant and not (
            grant["agent"] not in revoked
            and is_current(grant)
            and grant["task"] == who["task"]
            and action in grant["actions"]
            and {"*", item["id"]} & set(grant["resources"])
        ):
            return False
        return who["id"] not in revoked and is_current(who) and item_allows(who, action, item)

    return "".join(str(int(bool(allows(*request)))) for request in requests_of(world))


# Cedar closes group membership and derivation itself, through its entity hierarchy. A subject has
# two entities: revocation cuts the links between those that grant, and not those that deny.
LABELS_ALLOW = """
  {0}.labelled && !{0}.revoked && {0}.tenant == principal.tenant && {0}.expires > context.now
  && {0}.min_revision <= context.revision && {0}.actions.contains(action) && {0}.tasks.contains(principal.task)
  && principal in {0}.allow && !(principal in {0}.deny)"""
STANDING = """
permit (principal, action, resource) when {{ {} }};
forbid (principal, action, resource) when {{ principal.revoked || principal.expires <= context.now }};
forbid (principal, action, resource) when {{ principal has grant }} unless {{
  principal.grant.expires > context.now && principal.grant.task == principal.task
  && principal.grant.actions.contains(action) && principal.grant.resources.containsAny(["*", resource.name]) }};
""".format(LABELS_ALLOW.format("resource"))


def _uid(kind, name):
    return {"type": kind, "id": name}


def _entities(kind, names):
    return [{"__entity": _uid(kind, name)} for name in names]


def _day(holder):
    return int(holder.get("expires", FUTURE).replace("-", ""))


def cedar_batch(world: dict) -> tuple[list[dict], str, str]:
    """The arguments of `cedarpy.is_authorized_batch`."""
    policy, items = world["access_policy"], world["pack"]["items"]
    revoked = policy["revoked_subjects"]

    def memberships(kind, groups):
        return [_uid(kind, f"group:{group}") for group in groups if kind == "Denies" or f"group:{group}" not in revoked]

    entities = [
        {"uid": _uid(kind, f"group:{group}"), "attrs": {}, "parents": memberships(kind, outer)}
        for group, outer in policy["member_of"].items()
        for kind in ("Grants", "Denies")
    ]
    for index, who in enumerate(world["principals"]):
        parents = [_uid(kind, name) for kind in ("Grants", "Denies") for name in ("*", who["id"])]
        parents += memberships("Grants", who["groups"]) + memberships("Denies", who["groups"])
        attrs = {"tenant": who["tenant"], "task": who["task"], "expires": _day(who), "revoked": who["id"] in revoked}
        if grant := who.get("grant"):
            attrs["grant"] = grant | {"expires": _day(grant), "actions": _entities("Action", grant["actions"])}
            attrs["revoked"] |= grant["agent"] in revoked
            parents.append(_uid("Denies", grant["agent"]))
        entities.append({"uid": _uid("User", str(index)), "attrs": attrs, "parents": parents})
    for item in items:
        labels = item.get("access", {})
        attrs = {
            "name": item["id"],
            "labelled": "access" in item,
            "revoked": item["id"] in policy["revoked_resources"],
            "tenant": labels.get("tenant", ""),
            "expires": _day(labels),
            "min_revision": labels.get("min_policy_revision", 0),
            "actions": _entities("Action", labels.get("actions", ACTIONS)),
            "tasks": labels.get("tasks", TASKS),
            "allow": _entities("Grants", labels.get("allow", [])),
            "deny": _entities("Denies", labels.get("deny", [])),
        }
        entities.append(
            {
                "uid": _uid("Doc", item["id"]),
                "attrs": attrs,
                "parents": [_uid("Doc", each) for each in parents_of(item)],
            }
        )
    ancestors = [f'Doc::"{name}"' for name in sorted({parent for item in items for parent in parents_of(item)})]
    policies = STANDING + "".join(
        f"forbid (principal, action, resource in {doc}) unless {{ {LABELS_ALLOW.format(doc)} }};\n" for doc in ancestors
    )
    context = json.dumps({"now": _day({"expires": NOW}), "revision": policy["revision"]})
    requests = [
        {
            "principal": f'User::"{index}"',
            "action": f'Action::"{action}"',
            "resource": f'Doc::"{item["id"]}"',
            "context": context,
        }
        for index in range(len(world["principals"]))
        for action in world["actions"]
        for item in items
    ]
    return requests, policies, json.dumps(entities)


def cedar_decisions(batch: tuple[list[dict], str, str]) -> str:
    results = cedarpy.is_authorized_batch(*batch)
    # Cedar skips a policy that errors, which would hide a deny.
    assert not any(result.diagnostics.errors for result in results)
    return "".join(str(int(result.allowed)) for result in results)
