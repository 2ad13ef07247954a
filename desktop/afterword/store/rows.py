"""Between rows and domain values, for the columns that several tables share."""

import json
from datetime import date

from afterword.domain.memories import Category, Evidence, EvidenceKind, Statement, SubjectKind
from afterword.domain.messages import Message, Role
from afterword.domain.scope import Project, Reach, Scope, ScopeKind
from afterword.store.database import Row, each

# Select these beside a `project_id`, with `LEFT JOIN projects p`.
PROJECT_COLUMNS = "p.name AS project_name, p.folder AS project_folder"
# A condition on a row that has a scope. Format it with the table's alias, and pass `reach_values`.
IN_REACH = """CASE {0}.scope WHEN 'personal' THEN :personal WHEN 'private' THEN :private
               ELSE :every_project OR {0}.project_id IN (SELECT value FROM json_each(:projects)) END"""


def reach_values(reach: Reach) -> dict[str, object]:
    return {
        "personal": reach.personal,
        "private": reach.private,
        "every_project": reach.every_project,
        "projects": each(reach.project_ids),
        "archive": reach.archive,
        "withheld": reach.withheld,
    }


def project_from(row: Row) -> Project | None:
    return Project(row["project_id"], row["project_name"], row["project_folder"]) if row["project_id"] else None


def scope_from(row: Row) -> Scope:
    return Scope(ScopeKind(row["scope"]), project_from(row))


def scope_values(scope: Scope) -> dict[str, object]:
    return {"scope": scope.kind, "project_id": scope.project_id}


def statement_from(row: Row) -> Statement:
    return Statement(
        text=row["text"],
        category=Category(row["category"]),
        subject=row["subject"],
        subject_kind=SubjectKind(row["subject_kind"]) if row["subject_kind"] else None,
        topic=row["topic"],
        slots=tuple(json.loads(row["slots"])),
        starts_on=date.fromisoformat(row["starts_on"]) if row["starts_on"] else None,
        ends_on=date.fromisoformat(row["ends_on"]) if row["ends_on"] else None,
    )


def statement_values(statement: Statement) -> dict[str, object]:
    return {
        "text": statement.text,
        "category": statement.category,
        "subject": statement.subject,
        "subject_kind": statement.subject_kind,
        "topic": statement.topic,
        "slots": json.dumps(statement.slots),
        "starts_on": statement.starts_on.isoformat() if statement.starts_on else None,
        "ends_on": statement.ends_on.isoformat() if statement.ends_on else None,
    }


def evidence_from(row: Row) -> Evidence:
    return Evidence(
        EvidenceKind(row["kind"]), row["quote"], row["said_at"], row["source"], row["conversation"], row["message_id"]
    )


def evidence_values(evidence: Evidence) -> dict[str, object]:
    return {
        "kind": evidence.kind,
        "quote": evidence.quote,
        "said_at": evidence.said_at,
        "source": evidence.source,
        "conversation": evidence.conversation,
        "message_id": evidence.message_id,
    }


def message_from(row: Row) -> Message:
    return Message(
        row["id"], Role(row["role"]), row["text"], row["said_at"], row["speaker"], bool(row["picked"]), row["provider"]
    )
